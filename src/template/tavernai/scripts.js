// The part of inline.rs that runs inside QuickJS: what a script can reach, and one item's blocks as one function.
(/** @param {string} json @param {() => boolean} isLate */ (json, isLate) => {
    const { stored, now, ...readable } = JSON.parse(json);
    const Compile = Function;
    /** @type {[number, string | undefined][]} */
    let pieces = [];
    let [block, room, state] = [0, 0, 0];

    /** @param {number} index @param {string | undefined} output @param {number} size */
    const write = (index, output, size) => {
        // An empty piece costs something too, or a loop could fill the memory with them.
        room -= size + 16;
        if (room < 0) throw new RangeError('it wrote more than 16 MB');
        pieces.push([index, output]);
    };
    /** @param {unknown[]} values */
    const print = (...values) => {
        const output = values.map(value => String(value ?? '')).join(' ').toWellFormed();
        write(block, output, output.length);
    };
    // The mulberry32 generator, which is in the public domain.
    const random = () => {
        state = (state + 0x6d2b79f5) | 0;
        let bits = Math.imul(state ^ (state >>> 15), state | 1);
        bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
        return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
    };
    /** @param {number} low @param {number} high @returns {number} */
    const between = (low, high) => low + Math.floor(random() * (high - low + 1));
    /** @param {unknown[] | number} [first] @param {number} [second] @returns {unknown} */
    const rand = (first, second) => {
        if (Array.isArray(first)) return first[between(0, first.length - 1)];
        if (first === undefined) return random();
        return second === undefined ? between(0, first) : between(first, second);
    };
    /** `dice(6)`, `dice(2, 6)` or `dice('2d6+1')`. @param {number | string} first @param {number} [second] @returns {number} */
    const dice = (first, second) => {
        const formula = second === undefined ? String(first) : `${first}d${second}`;
        const [, count, sides, bonus] = /^(?:(\d*)d)?(\d+)([+-]\d+)?$/i.exec(formula.replaceAll(' ', '')) ?? [];
        if (!sides) throw new TypeError(`dice cannot roll ${formula}`);
        const rolls = Array.from({ length: Number(count || 1) }, () => between(1, Number(sides)));
        return rolls.reduce((sum, roll) => sum + roll, Number(bonus ?? 0));
    };
    /** A share below 1, else a percentage. @param {number} odds @returns {boolean} */
    const chance = odds => random() < (odds < 1 ? odds : odds / 100);
    /** @param {[string, unknown][]} entries */
    const table = entries => {
        const values = new Map(entries);
        return {
            /** @param {string} key */
            get: key => values.get(key),
            /** @param {string} key @param {unknown} value */
            set: (key, value) => void values.set(key, value),
        };
    };

    const TAI = { ...readable, vars: table([]), store: { chat: table(Object.entries(stored)) }, debug: { log() {} } };
    const StillDate = new Proxy(Date, {
        apply: () => new Date().toString(),
        construct: (Real, values) => Reflect.construct(Real, values.length ? values : [now]),
    });
    Date.now = () => now;
    Math.random = random;
    Object.assign(globalThis, { TAI, print, rand, dice, chance, Date: StillDate });
    Object.assign(globalThis, { eval: undefined, Function: undefined, performance: undefined });

    // QuickJS looks at the clock once in 10,000 steps, and a call of a built-in is one step however long it takes.
    const { apply, construct } = Reflect;
    const checkClock = () => {
        if (isLate()) throw new RangeError('it ran out of time');
    };
    const globals = /** @type {Record<string, any>} */ (globalThis);
    const typedArray = Object.getPrototypeOf(Uint8Array);
    const withPrototypes = [Array, String, RegExp, Map, Set, BigInt, ArrayBuffer, typedArray].flatMap(type => [type, type.prototype]);
    const members = [...withPrototypes, Object, Reflect, JSON, globals].flatMap(owner =>
        Object.entries(Object.getOwnPropertyDescriptors(owner)).map(([name, { value: real }]) => ({ owner, name, real })),
    );
    for (const { owner, name, real } of members) {
        if (typeof real !== 'function' || name === 'constructor') continue;
        if (owner !== globals || /^[a-z]/.test(name)) {
            /** @this {{ length?: number } | undefined} @param {unknown[]} values */
            owner[name] = function (...values) {
                checkClock();
                if ((this?.length ?? 0) > 2 ** 24) throw new RangeError('a list or a text is longer than 16 million');
                return apply(real, this, values);
            };
        } else if (/.Array$|Buffer$|^Map$|^Set$/.test(name)) {
            owner[name] = new Proxy(real, { construct: (Real, values, target) => (checkClock(), construct(Real, values, target)) });
        }
    }

    /** @param {string} code @returns {boolean} */
    const isExpression = code => {
        try {
            return !/^\s*(?:function\b|class\b|\{)/.test(code) && Boolean(Compile(`(\n${code}\n)`) && Compile(`[\n${code}\n]`));
        } catch {
            return false;
        }
    };

    /**
     * @param {string[]} codes @param {number[]} lengths Of the texts around them. @param {number} seed @param {number} limit
     * @returns {[[number, string | undefined][], number, string | undefined]}
     */
    return (codes, lengths, seed, limit) => {
        [pieces, block, room, state] = [[], 0, limit, seed * 2 ** 32];
        try {
            const steps = codes.map((code, index) => `$text(${index});${isExpression(code) ? `$print((\n${code}\n))` : code}\n;`);
            /** @param {number} index */
            const text = index => write((block = index), undefined, lengths[index]);
            Compile('$text', '$print', `${steps.join('')}$text(${codes.length})`)(text, print);
            return [pieces, block, undefined];
        } catch (error) {
            return [pieces, block, String(error).slice(0, 200).toWellFormed()];
        }
    };
});
