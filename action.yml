name: reslint
description: Tell what is left of a Kubernetes release when a zone or a node goes down
branding:
  icon: shield
  color: blue

inputs:
  paths:
    description: What to check, separated by spaces. By default, the targets of .reslint.yaml.
    default: ""
  args:
    description: More options for reslint check, separated by spaces.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  only-new:
    description: On a pull request or in a merge queue, report only what it makes worse.
    default: "true"
  comment:
    description: Keep a note on the pull request. Needs the permission to write to pull requests.
    default: "true"
  key:
    description: Gives this job a note of its own.
    default: ""
  cache:
    description: Keep the renders of charts and kustomizations between runs.
    default: "true"
  token:
    description: The token that posts the note.
    default: ${{ github.token }}

outputs:
  report:
    description: The path of the JSON report.
    value: ${{ steps.install.outputs.report }}

runs:
  using: composite
  steps:
    - name: Install reslint
      id: install
      shell: bash
      env:
        JOB: >-
          ${{ runner.os }} ${{ runner.arch }} ${{ github.job }} ${{ strategy.job-index }}
          ${{ inputs.key }} ${{ inputs.working-directory }} ${{ inputs.paths }}
      run: |
        # -I, or Python would run a venv.py of the change.
        home=$(mktemp -d "$RUNNER_TEMP/reslint.XXXXXX")
        python3 -I -m venv "$home"
        "$home/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        {
          echo "reslint=$home/bin/reslint"
          echo "report=$home/report.json"
          # A cache cannot be added to, so each job has its own. Its key may hold no comma.
          echo "cache=reslint-$(printf %s "$JOB" | cksum | cut -d ' ' -f 1)"
          command -v helm >/dev/null || echo "needs-helm=true"
        } >>"$GITHUB_OUTPUT"

    - name: Install Helm
      if: steps.install.outputs.needs-helm == 'true'
      uses: azure/setup-helm@v4

    - name: Let git read the workspace
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # In a container job it belongs to another user, and actions/checkout's exception has ended.
      run: |
        if command -v git >/dev/null && ! git rev-parse --git-dir >/dev/null 2>&1; then
          find "$GITHUB_WORKSPACE" -name .git -prune -print0 | while IFS= read -r -d '' found; do
            git config --global --add safe.directory "${found%/.git}"
          done
        fi

    - name: Find the base commit
      id: base
      if: >-
        github.event_name == 'pull_request_target' ||
        inputs.only-new == 'true' && (github.event.pull_request || github.event.merge_group)
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE_SHA: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
      run: |
        fetch() { git cat-file -e "$1^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$1"; }
        is_read() { git merge-base --is-ancestor "$HEAD_SHA" HEAD 2>/dev/null; }
        checked_out=$(git rev-parse HEAD)
        # From the commit itself, since a shallow clone hides its parents.
        read -r first second _ <<<"$(git cat-file -p HEAD | sed -n '/^$/q; s/^parent //p' | xargs)"
        if [ "$second" = "$HEAD_SHA" ]; then
          # GitHub's trial merge: the first parent is the base branch as it was merged.
          base=$first
        elif [ "$GITHUB_EVENT_NAME" = merge_group ] && is_read; then
          base=$BASE_SHA
        elif ! { is_read && base=$(git merge-base "$BASE_SHA" HEAD 2>/dev/null); }; then
          deepen=
          [ "$(git rev-parse --is-shallow-repository)" = false ] || deepen=--unshallow
          git fetch --quiet ${deepen:+"$deepen"} origin "$BASE_SHA" "$HEAD_SHA"
          if ! is_read; then
            echo "::error title=reslint::Nothing was checked: the checkout, $checked_out, lacks the" \
              "change, $HEAD_SHA. Give actions/checkout the pull request's head.sha as its ref."
            exit 2
          fi
          base=$(git merge-base "$BASE_SHA" HEAD)
        fi
        fetch "$base"
        # reslint names a submodule whose earlier commit it needs and could not be fetched.
        # shellcheck disable=SC2016
        BASE=$base git submodule --quiet foreach '
          pinned=$(git -C "$toplevel" rev-parse --quiet --verify "$BASE:$sm_path") || exit 0
          git cat-file -e "$pinned" 2>/dev/null || git fetch --quiet --depth=1 origin "$pinned" || true'
        echo "sha=$base" >>"$GITHUB_OUTPUT"

    # A fork can write its pull request's cache from a commit that it then replaces, so it gets none.
    # A protected branch only saves one, which pull requests start from.
    - name: Restore the cache
      id: cache
      if: >-
        inputs.cache == 'true' && (github.event_name == 'push' && !github.ref_protected ||
        github.event_name == 'pull_request' &&
        github.event.pull_request.head.repo.full_name == github.repository)
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/reslint-cache
        key: ${{ steps.install.outputs.cache }}-${{ github.sha }}
        restore-keys: ${{ steps.install.outputs.cache }}-

    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RESLINT: ${{ steps.install.outputs.reslint }}
        REPORT: ${{ steps.install.outputs.report }}
        BASE: ${{ inputs.only-new == 'true' && steps.base.outputs.sha || '' }}
        # With comment: false, a fork's pull_request run is the only one in which we hold no token.
        IS_UNTRUSTED: >-
          ${{ github.event.pull_request &&
          github.event.pull_request.head.repo.full_name != github.repository &&
          (github.event_name != 'pull_request' || inputs.comment == 'true') }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        if [ "$IS_UNTRUSTED" = true ]; then
          echo "The change comes from a fork, so no command of the repository is run."
          export RESLINT_ALLOW_COMMANDS=never
        fi
        export RESLINT_RENDER_CACHE="$RUNNER_TEMP/reslint-cache"
        mkdir -p "$RESLINT_RENDER_CACHE"
        read -r -d '' -a options <<<"${PATHS:---targets} $ARGS" || true
        [ -z "$BASE" ] || options+=(--base "$BASE")
        "$RESLINT" check "${options[@]}" --format github --output "json=$REPORT"

    # Under other events, a run on a fork's change would write the default branch's cache.
    - name: Save the cache
      if: >-
        !cancelled() && inputs.cache == 'true' && steps.check.outcome != 'skipped' &&
        steps.cache.outputs.cache-hit != 'true' &&
        (github.event_name == 'push' || steps.cache.outcome != 'skipped')
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/reslint-cache
        key: ${{ steps.install.outputs.cache }}-${{ github.sha }}

    - name: Comment
      if: >-
        !cancelled() && steps.check.outcome != 'skipped' &&
        inputs.comment == 'true' && github.event.pull_request
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RESLINT: ${{ steps.install.outputs.reslint }}
        REPORT: ${{ steps.install.outputs.report }}
        KEY: ${{ inputs.key }}
        RESLINT_TOKEN: ${{ inputs.token }}
      # A fork's token cannot post, which is no fault of the change.
      run: |
        "$RESLINT" comment "$REPORT" --key "$KEY" ||
          echo "::warning title=reslint::The note was not updated; the log says why."
