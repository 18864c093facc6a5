#!/usr/bin/env bash
# The step of action.yml that runs the image. With --image, it only prints the published image's address.
set -euo pipefail

# The address is written once, in the one file that must work when it is copied elsewhere.
published_image() {
    sed -n 's/^ *default: \(.*\) # the published image$/\1/p' "$(dirname "$0")/templates/clonegate.yml"
}

output() {
    echo "$1=$2" >>"$GITHUB_OUTPUT"
}

refuse() {
    echo "::error title=clonegate::$1"
    output verdict could-not-check
    exit 2
}

# The image has CUDA 13, which needs driver 580 and a GPU from Turing on.
has_gpu() {
    command -v nvidia-container-runtime-hook >/dev/null &&
        nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null |
        awk -F, 'NR == 1 { is_usable = $1 + 0 >= 580 && $2 + 0 >= 7.5 } END { exit !is_usable }'
}

# The container trusts what the runner trusts, so that a private authority needs no setting of its own.
authorities() {
    for file in "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" /etc/pki/tls/certs/ca-bundle.crt \
        "${NODE_EXTRA_CA_CERTS:-}" "${GIT_SSL_CAINFO:-}"; do
        [ ! -f "$file" ] || { cat "$file" && echo; }
    done
}

if [ "${1:-}" = --image ]; then
    published_image
    exit
fi

command -v docker >/dev/null || refuse "This action needs a Linux runner with Docker. Elsewhere, run the clonegate binary."
cd "$GITHUB_WORKSPACE"
cd -- "$INPUT_PATH" || refuse "The input path names no folder of the workspace."
git_folder=$(git -c 'safe.directory=*' rev-parse --git-common-dir) || refuse "There is no clone here. Run actions/checkout first."
git_folder=$(cd "$git_folder" && pwd)
index=$RUNNER_TEMP/clonegate-index
scratch=$(mktemp -d "$RUNNER_TEMP/clonegate.XXXXXX")

# Paths are the same inside as outside, since the event, a linked work tree and the checkout's credentials
# all name them. The host's network has the runner's proxy and its names.
options=(--rm --network host --workdir "$PWD" --env HOME=/tmp)
for folder in "$GITHUB_WORKSPACE" "$RUNNER_TEMP" "$git_folder"; do
    options+=(--volume "$folder:$folder")
done
# A variable is passed by its name, which keeps the token off the command line.
for name in CLONEGATE_COMMENT_KEY GITHUB_{ACTIONS,EVENT_PATH,OUTPUT,REPOSITORY,SHA,STEP_SUMMARY,TOKEN} \
    GITHUB_{API,GRAPHQL,SERVER}_URL {HTTP,HTTPS,ALL,NO}_PROXY {http,https,all,no}_proxy; do
    [ -z "${!name:-}" ] || options+=(--env "$name")
done
authorities >"$scratch/authorities.pem"
if [ -s "$scratch/authorities.pem" ]; then
    options+=(--env "SSL_CERT_FILE=$scratch/authorities.pem" --env "GIT_SSL_CAINFO=$scratch/authorities.pem")
fi
# What the container writes must belong to the runner's user. With a rootless engine, root is that user.
if ! grep -Eq '^ *rootless(: true)?$' <<<"$(docker info 2>/dev/null)"; then
    options+=(--user "$(id -u):$(id -g)")
fi

image=${INPUT_IMAGE:-$(published_image)}
device=$INPUT_DEVICE
if [ "$device" = cuda ] || { [ "$device" = auto ] && has_gpu; }; then
    device=cuda image=$image-cuda
    options+=(--gpus all)
fi

if [ "$GITHUB_EVENT_NAME" = push ] && [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ]; then
    success=indexed
    arguments=(index)
else
    success=passed
    read -r -d '' -a extra <<<"$INPUT_ARGS" || true
    arguments=(check --fail-on "$INPUT_FAIL_ON" --report "json=$scratch/report.json" --report "sarif=$scratch/report.sarif")
    arguments+=("${extra[@]}")
    case $INPUT_COMMENTS in
        true) ;;
        false) arguments+=(--no-comments) ;;
        *) refuse "The input comments must be true or false." ;;
    esac
fi

status=0
docker run "${options[@]}" -- "$image" "${arguments[@]}" --cache-dir "$index" --device "$device" || status=$?

[ ! -d "$index" ] || output has-index true
for format in json sarif; do
    [ ! -f "$scratch/report.$format" ] || output "$format-file" "$scratch/report.$format"
done
# Docker's own failures can have status 1 too, but they leave no report.
if [ "$status" = 0 ]; then
    output verdict "$success"
elif [ "$status" = 1 ] && [ -f "$scratch/report.json" ]; then
    output verdict failed
    exit 1
else
    refuse "The change could not be checked. The lines above say why."
fi
