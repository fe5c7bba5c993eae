# Tests on three systems. For a tag that starts with v, it also attaches a binary for each to a release.
name: build

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu on offer, so that the binary runs with older C libraries.
          - { os: ubuntu-22.04, name: linux-x86_64, binary: promptree }
          - { os: macos-latest, name: macos-aarch64, binary: promptree }
          - { os: windows-latest, name: windows-x86_64, binary: promptree.exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      # The fixtures' line ends are part of what is tested.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo test --locked

      - if: github.ref_type == 'tag'
        run: |
          cargo build --locked --release
          mkdir promptree
          cp "target/release/${{ matrix.binary }}" README.md NOTICE.md LICENSE-* promptree/
          tar -czf "promptree-${{ matrix.name }}.tar.gz" promptree
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: promptree-*.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: [lint, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" promptree-*.tar.gz --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
