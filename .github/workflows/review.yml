# Runs the tests, and reports on a pull request's committed metrics. It needs no data and no secret.
name: review

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
      - run: make test

  results:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
      - run: pip install --constraint requirements.txt .
      - name: Compare
        run: |
          status=0
          classicvision compare "$BASE" --fail-on-regression --fail-on-stale > comment.md || status=$?
          {
            printf '\n<details><summary>All changed metrics</summary>\n\n'
            dvc metrics diff --md "$BASE"
            printf '\n</details>\n'
          } >> comment.md
          cat comment.md >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
      # A fork's token cannot comment; its result is in the job's summary.
      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        shell: bash  # named, so that a pipe keeps the exit status
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # Tells this job's comment from those of other workflows.
          MARKER: "<!-- classicvision review -->"
        run: |
          [ -s comment.md ] || exit 0
          { echo "$MARKER"; cat comment.md; } > marked.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id'
          id=$(gh api "$issues/$NUMBER/comments" --paginate --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api "$issues/comments/$id" --method PATCH --field body=@marked.md --silent
          else
            gh api "$issues/$NUMBER/comments" --method POST --field body=@marked.md --silent
          fi
