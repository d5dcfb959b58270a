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
    description: On a pull request, report only what it makes worse.
    default: "true"
  comment:
    description: Keep a note on the pull request. Needs the permission to write to pull requests.
    default: "true"
  key:
    description: Gives this job a note of its own.
    default: ""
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
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/reslint.XXXXXX")
        python3 -m venv "$home"
        "$home/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        {
          echo "reslint=$home/bin/reslint"
          echo "report=$home/report.json"
          command -v helm >/dev/null || echo "needs-helm=true"
        } >>"$GITHUB_OUTPUT"

    - name: Install Helm
      if: steps.install.outputs.needs-helm == 'true'
      uses: azure/setup-helm@v4

    - name: Find the base commit
      id: base
      if: inputs.only-new == 'true' && github.event.pull_request
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE_SHA: ${{ github.event.pull_request.base.sha }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
      run: |
        # From the commit itself, since a shallow clone hides its parents.
        read -r first second _ <<<"$(git cat-file -p HEAD | sed -n '/^$/q; s/^parent //p' | xargs)"
        if [ "$second" = "$HEAD_SHA" ]; then
          # GitHub's trial merge: the first parent is the base branch as it was merged.
          base=$first
          git cat-file -e "$base^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$base"
        elif ! base=$(git merge-base "$BASE_SHA" HEAD 2>/dev/null); then
          deepen=
          [ "$(git rev-parse --is-shallow-repository)" = false ] || deepen=--unshallow
          git fetch --quiet ${deepen:+"$deepen"} origin "$BASE_SHA" "$HEAD_SHA"
          base=$(git merge-base "$BASE_SHA" HEAD)
        fi
        echo "sha=$base" >>"$GITHUB_OUTPUT"

    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RESLINT: ${{ steps.install.outputs.reslint }}
        REPORT: ${{ steps.install.outputs.report }}
        BASE: ${{ steps.base.outputs.sha }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a options <<<"${PATHS:---targets} $ARGS" || true
        [ -z "$BASE" ] || options+=(--base "$BASE")
        "$RESLINT" check "${options[@]}" --format github --output "json=$REPORT"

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
