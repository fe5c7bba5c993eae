promptPlaceholder: "Cast off, {{char}}."
mistral:
  enablePrefix: true
claude:
  enableSystemPromptCache: true
  cachingAtDepth: 2
  extendedTTL: true
  enableAdaptiveThinking: true
