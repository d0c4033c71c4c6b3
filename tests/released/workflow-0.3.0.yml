# Compares a pull request's committed results with its base's. It needs no image and no secret.
name: "classicvision"

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # classicvision is not on PyPI. The repository variable CLASSICVISION_SOURCE says where it is.
      - name: Install
        env:
          SOURCE: ${{ vars.CLASSICVISION_SOURCE }}
          DEFAULT_SOURCE: ""
        run: |
          SOURCE="${SOURCE:-$DEFAULT_SOURCE}"
          if [ -z "$SOURCE" ]; then
            echo "::error::Set the repository variable CLASSICVISION_SOURCE to something that pip can install classicvision from: a git+https address, or a wheel's address or path."
            exit 1
          fi
          python -m pip install "$SOURCE"
      - name: Compare
        shell: bash  # named, so that a pipe keeps the exit status
        working-directory: "."
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          gates=(--fail-on-stale)
          # A study's first results have nothing to fall short of.
          if git cat-file -e "$BASE:./dvc.lock" 2>/dev/null; then gates+=(--fail-on-regression); fi
          classicvision compare "$BASE" "${gates[@]}" | tee "$RUNNER_TEMP/comment.md" "$GITHUB_STEP_SUMMARY"
      # A fork's token cannot comment; its result is in the job's summary.
      - name: Comment
        if: always() && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ -s "$RUNNER_TEMP/comment.md" ]; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
          fi
