# A tag such as v0.1.0 drafts a release: a wheel and an archive for each platform, an npm package, an
# MCP bundle and a server.json. Nothing is uploaded to a registry.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install --yes libclang-dev
      - name: The tag names the version
        run: cargo pkgid pgwright | grep -E "[#@]${GITHUB_REF_NAME#v}$"
      - run: scripts/test --full
      - run: cargo package --workspace --locked

  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Name the server in the wheel's description, where the MCP registry looks for its owner
        run: |
          printf '\n<!-- mcp-name: io.github.%s -->\n' "$GITHUB_REPOSITORY" >>README.md
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          # Linux builds run in a container with glibc 2.28, so the binary runs on older systems too.
          manylinux: 2_28
          # The parser needs libclang, and OpenSSL needs make and the whole of Perl. macOS has all three.
          before-script-linux: dnf install --assumeyes clang-devel make perl-core
          args: --release --out wheels
      - name: Install the wheel and run it
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install wheels/*.whl
          "$RUNNER_TEMP/venv/bin/pgwright" tools
      - name: Keep the same binary for the other packages
        run: |
          mkdir binaries
          cp "$RUNNER_TEMP/venv/bin/pgwright" "binaries/${{ matrix.target }}"
      - uses: actions/upload-artifact@v4
        with:
          name: built-${{ matrix.target }}
          path: |
            binaries
            wheels

  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: built-*
          merge-multiple: true
      - run: pipx run twine==7.0.0 check --strict wheels/*.whl
      - name: Pack the binaries
        run: |
          for binary in binaries/*; do set -- "$@" "${binary#*/}=$binary"; done
          scripts/package.py --repository "$GITHUB_REPOSITORY" --out dist "$@"
          cp wheels/*.whl dist
          cd dist && sha256sum -- *.whl *.tar.gz *.tgz *.mcpb server.json >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  # The tests try the packages with one binary. This tries those of the release, on each platform.
  install:
    needs: package
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - run: npm install --prefix npm ./*.tgz && npm/node_modules/.bin/pgwright tools
      - run: unzip -q ./*.mcpb -d bundle && /bin/sh bundle/bin/pgwright tools

  draft:
    needs: [check, install]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
