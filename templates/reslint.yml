# The GitLab CI job. Include it as a component, or with `include: project` or `remote`: docs/guides/ci.md.
spec:
  inputs:
    source:
      description: Where pip gets reslint, such as git+https://git.example/platform/reslint.git@main
    paths:
      description: What to check, separated by spaces. By default, the targets of .reslint.yaml.
      default: ""
    args:
      description: More options for reslint check, separated by spaces.
      default: ""
    prepare:
      description: A command to run first, such as helm dependency build charts/shop.
      default: "true"
    branch:
      description: What a branch pipeline compares with.
      default: $CI_DEFAULT_BRANCH
    job:
      description: The job's name. Jobs of different names keep different notes.
      default: reslint
    stage:
      default: test
    image:
      description: Alpine, or an image that has git, helm, kustomize and Python 3.10 or later.
      default: alpine:3.22
---
# It has no `rules`, so it joins the project's pipelines and starts none. A merge request pipeline
# that held reslint alone would make GitLab ignore the branch pipeline's failed tests.
"$[[ inputs.job ]]":
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  interruptible: true
  allow_failure:
    exit_codes: [113]
  variables:
    RESLINT_SOURCE: $[[ inputs.source ]]
    RESLINT_PATHS: $[[ inputs.paths ]]
    RESLINT_ARGS: $[[ inputs.args ]]
    RESLINT_BRANCH: $[[ inputs.branch ]]
  cache:
    # Entries are known by their content, so a new merge request can start from the last one's.
    # GitLab's own suffix would not do: it counts a Maintainer's pipeline as protected.
    key: reslint-$CI_JOB_NAME_SLUG-$CI_COMMIT_REF_PROTECTED-$CI_MERGE_REQUEST_SOURCE_PROJECT_ID
    # No commit can put a file there.
    paths: [.git/reslint-cache/]
    when: always
  before_script:
    - |
      reports=reslint-reports
      key=$(printf %s "$CI_JOB_NAME" | sed 's/ (merge request)//')
      checked=$reports/.checked-$(printf %s "$CI_PIPELINE_ID $key" | cksum | cut -d ' ' -f 1)
      if [ "$key" != "$CI_JOB_NAME" ] && [ -e "$checked" ]; then
        echo "The job $key has checked this pipeline."
        rm -rf "$reports"
        exit 0
      fi

      if command -v apk >/dev/null; then
        for program in git helm kustomize python3; do
          command -v "$program" >/dev/null || apk add --no-cache "$program"
        done
      fi
      venv=$(mktemp -d)
      # -I, or Python would run a venv.py of the change.
      python3 -I -m venv "$venv"
      "$venv/bin/pip" install --quiet --disable-pip-version-check "$RESLINT_SOURCE"
      export PATH="$venv/bin:$PATH"
      # The image's user may not be the one who cloned.
      git rev-parse --git-dir >/dev/null 2>&1 || git config --global --add safe.directory "$PWD"

      export RESLINT_RENDER_CACHE="$PWD/.git/reslint-cache"
      # Other jobs can write any cache. Only a protected RESLINT_CACHE_SECRET rules out their entries.
      if [ "${CI_COMMIT_REF_PROTECTED:-}" = true ] && [ -z "${RESLINT_CACHE_SECRET:-}" ]; then
        rm -rf "$RESLINT_RENDER_CACHE"
        RESLINT_RENDER_CACHE=$venv
      fi

      if [ "${CI_MERGE_REQUEST_SOURCE_PROJECT_ID:-$CI_PROJECT_ID}" = "$CI_PROJECT_ID" ]; then
        true # for an empty input
        $[[ inputs.prepare ]]
      else
        echo "The change comes from a fork, and this job has the parent's tokens: no command is run."
        export RESLINT_ALLOW_COMMANDS=never
        rm -rf .git/reslint-cache
        RESLINT_RENDER_CACHE=$venv
      fi
  script:
    - |
      rm -rf "$reports"
      set -f
      set -- ${RESLINT_PATHS:---targets} $RESLINT_ARGS
      set +f
      fetch() { git cat-file -e "$1^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$1"; }

      # Merged results are compared with the target branch, a branch with where it forked.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      if [ -z "$base" ] && [ -n "${CI_COMMIT_BRANCH:-}" ]; then
        remote=origin
        request=${CI_OPEN_MERGE_REQUESTS:-$CI_PROJECT_PATH!}
        if [ "${request%%!*}" != "$CI_PROJECT_PATH" ]; then # A fork is compared with its parent.
          remote=${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}${request%%!*}.git
        fi
        case $remote:$CI_COMMIT_BRANCH in
          origin:"$RESLINT_BRANCH" | origin:"$CI_DEFAULT_BRANCH") ;;
          *)
            if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
              git fetch --quiet --unshallow origin "$(git rev-parse HEAD)"
            fi
            git fetch --quiet "$remote" "refs/heads/$RESLINT_BRANCH"
            base=$(git merge-base FETCH_HEAD HEAD)
            ;;
        esac
      fi
      if [ -n "$base" ]; then
        fetch "$base"
        # reslint names a submodule whose earlier commit it needs and could not be fetched.
        BASE=$base git submodule --quiet foreach '
          pinned=$(git -C "$toplevel" rev-parse --quiet --verify "$BASE:$sm_path") || exit 0
          git cat-file -e "$pinned" 2>/dev/null || git fetch --quiet --depth=1 origin "$pinned" || true'
        # GitLab works out what is new by itself, and would take a hidden finding for a fixed one.
        reslint check "$@" --output "gitlab=$reports/code-quality.json" >/dev/null 2>&1 || true
        set -- "$@" --base "$base"
      else
        set -- "$@" --output "gitlab=$reports/code-quality.json"
      fi

      status=0
      reslint check "$@" --output "json=$reports/report.json" \
        --output "junit=$reports/junit.xml" || status=$?
      mkdir -p "$reports" && touch "$checked"

      if [ -n "$base" ] && [ -n "${CI_MERGE_REQUEST_IID:-}${CI_OPEN_MERGE_REQUESTS:-}" ]; then
        [ "$key" != reslint ] || key=
        # Threads stand on the source branch's lines.
        fetch "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}" || true
        reslint comment "$reports/report.json" --key "$key" || echo "The note was not updated."
      elif [ -z "$base${CI_MERGE_REQUEST_IID:-}" ] && [ "$status" != 0 ]; then
        # Code Quality compares with this report. Old findings should not block a release.
        status=113
      fi
      exit "$status"
  artifacts:
    when: always
    paths:
      - reslint-reports/
    reports:
      codequality: reslint-reports/code-quality.json
      junit: reslint-reports/junit.xml

# Where only the rules of other jobs start merge request pipelines, the job above is not in them.
# This one is, and starts none either: GitLab makes no pipeline that has only `.post` jobs.
"$[[ inputs.job ]] (merge request)":
  extends: $[[ inputs.job ]]
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
