name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # Each platform builds on its own kind of machine, so that what is released has also been run.
  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag names the version
        run: |
          version=$(jq -r .version package.json)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::package.json says $version, so the tag must be v$version."
            exit 1
          fi
      - name: Build, sign on macOS, and pack
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          . scripts/bootstrap.sh
          echo "$PWD/.tools/bin" >>"$GITHUB_PATH"
          bun scripts/package.ts "$PLATFORM"
      - name: Verify the signature
        if: runner.os == 'macOS'
        run: |
          tar -xzf dist/packages/*.tar.gz -C "$RUNNER_TEMP" claudor
          codesign --verify --strict --verbose "$RUNNER_TEMP/claudor"
      - name: Install the packages, and delegate a job
        run: CLAUDOR_TEST_PACKAGES=dist/packages bun test tests/install/packages.test.ts
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/packages
          if-no-files-found: error

  release:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Release, with checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mkdir release
          # Every platform packs the same main npm package, so the copies replace each other.
          for folder in built/*; do cp "$folder"/* release/; done
          cd release
          sha256sum claudor-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
