# A GitLab CI/CD component. It needs no other file, so it can be copied into any project or instance.
spec:
  inputs:
    job-name:
      description: The name of the gate's job. Each name keeps its own comments.
      default: clonegate
    stage:
      description: The stage of both jobs.
      default: test
    fail-on:
      description: The lowest level that fails the job.
      options: [error, warning, never]
      default: error
    image:
      description: Another address for the image, such as a mirror's, or the CUDA image's.
      default: ghcr.io/OWNER/clonegate:0.1.0 # the published image
    device:
      description: Where the model runs. cuda needs the CUDA image, and a runner with a GPU.
      options: [cpu, cuda]
      default: cpu
    args:
      description: More arguments for clonegate check, as a shell would read them.
      default: ""
---
"$[[ inputs.job-name ]]": &job
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  # A project's own defaults, such as services and set-up scripts, are for its own images.
  inherit:
    default: [retry, tags, timeout]
  needs: []
  interruptible: true
  rules:
    - if: $CI_MERGE_REQUEST_IID
  cache: &cache
    key: clonegate-index
    paths: [.clonegate-index]
    # Without this, a Developer's merge request cannot read what the protected default branch saved.
    unprotect: true
    policy: pull
  before_script:
    # A commit must not supply the index, or a link that the report would be written through.
    - test -z "$(git ls-files .clonegate-index)" || rm -rf .clonegate-index
    - rm -rf clonegate-quality.json
  script:
    - >-
      clonegate check --cache-dir .clonegate-index --device $[[ inputs.device ]] --fail-on $[[ inputs.fail-on ]]
      --report codequality=clonegate-quality.json $[[ inputs.args ]]
  artifacts:
    when: always
    reports:
      codequality: clonegate-quality.json

"$[[ inputs.job-name ]]-index":
  <<: *job
  allow_failure: true
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    <<: *cache
    policy: pull-push
  script:
    # GitLab shows what a merge request's report has and its target's lacks, so the target needs one.
    - echo '[]' > clonegate-quality.json
    - clonegate index --cache-dir .clonegate-index --device $[[ inputs.device ]]
