name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release

jobs:
  address:
    name: Check the version and the image's address
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      image: ${{ steps.address.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: address
        run: |
          version=${GITHUB_REF_NAME#v}
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$version
          grep -qxF "version = \"$version\"" Cargo.toml || { echo "::error::Cargo.toml is not at $version."; exit 1; }
          [ "$(./action.sh --image)" = "$image" ] || { echo "::error::templates/clonegate.yml must name $image."; exit 1; }
          echo "image=$image" >>"$GITHUB_OUTPUT"

  binary:
    name: Build for ${{ matrix.target }}
    needs: address
    strategy:
      matrix:
        # The Linux binaries go into the images, so their glibc must be no newer than Debian 12's.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - shell: bash
        env:
          TARGET: ${{ matrix.target }}
        run: |
          cargo install --locked --path . --target "$TARGET" --root staging
          staging/bin/clonegate compare fixtures/java/Invoice.java fixtures/java/Quote.java
          cp LICENSE-* staging/bin
          (cd staging/bin && tar --create --gzip --file "../../clonegate-$TARGET.tar.gz" -- *)
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: clonegate-${{ matrix.target }}
          path: clonegate-*.tar.gz

  image:
    name: Push the ${{ matrix.stage }} image for ${{ matrix.machine }}
    needs: [address, binary]
    strategy:
      matrix:
        include:
          - { stage: cpu, machine: x86_64, runner: ubuntu-24.04, suffix: -x86_64 }
          - { stage: cpu, machine: aarch64, runner: ubuntu-24.04-arm, suffix: -aarch64 }
          - { stage: cuda, machine: x86_64, runner: ubuntu-24.04, suffix: -cuda }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write # to push the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: clonegate-${{ matrix.machine }}-unknown-linux-gnu
          path: staging
      - env:
          IMAGE: ${{ needs.address.outputs.image }}${{ matrix.suffix }}
          STAGE: ${{ matrix.stage }}
          TOKEN: ${{ github.token }}
        run: |
          tar --extract --file staging/*.tar.gz --directory staging
          docker build --target "$STAGE" --build-context binary=staging --tag "$IMAGE" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$IMAGE"

  publish:
    name: Publish
    needs: [address, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to create the release
      packages: write # to join the two CPU images under one tag
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: clonegate-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          IMAGE: ${{ needs.address.outputs.image }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$IMAGE" "$IMAGE-x86_64" "$IMAGE-aarch64"
          sha256sum clonegate-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            clonegate-*.tar.gz SHA256SUMS
