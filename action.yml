name: importgate check
description: Checks a repository's imports against a policy, and annotates what is refused.

inputs:
  paths:
    description: Files and folders, one on each line.
    default: .
  policy:
    description: A built-in policy or a file. By default, the repository's own.
  baseline:
    description: A baseline. By default, importgate-baseline.txt beside the repository's own policy.
  fail-on-stale:
    description: Whether a stale suppression or baseline entry fails the check.
    default: "false"
  sarif-file:
    description: Where to write SARIF for code scanning as well.
  working-directory:
    description: The folder to check from.
    default: .
  program:
    description: An importgate that is installed already. By default, the release's, or else a build.

# Inputs reach the shell only as variables, so that none can be read as a command.
runs:
  using: composite
  steps:
    - name: Download the release's program
      id: release
      if: inputs.program == ''
      shell: bash
      run: >-
        python3 -I "$GITHUB_ACTION_PATH/scripts/obtain_program.py" download
        "$RUNNER_TEMP/importgate" >>"$GITHUB_OUTPUT"
    - name: Install the libraries of a build, and identify the source
      id: source
      if: steps.release.outputs.found == 'false'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        scripts/setup.sh check
        digest=$({
          c++ --version
          find CMakeLists.txt analyzer cli cmake grammars lint policies -name node_modules -prune \
            -o -type f -print | sort | git hash-object --no-filters --stdin-paths
        } | git hash-object --stdin)
        echo "key=importgate-check-$RUNNER_OS-$RUNNER_ARCH-$digest" >>"$GITHUB_OUTPUT"
    - name: Restore an earlier build
      id: earlier
      if: steps.release.outputs.found == 'false'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/importgate
        key: ${{ steps.source.outputs.key }}
    - name: Build what check needs
      if: steps.release.outputs.found == 'false' && steps.earlier.outputs.cache-hit != 'true'
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/scripts/obtain_program.py" build "$RUNNER_TEMP/importgate"
    # Before the check, since a failed check would end the job.
    - name: Save the build
      if: steps.release.outputs.found == 'false' && steps.earlier.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/importgate
        key: ${{ steps.source.outputs.key }}
    - name: Check
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON_STALE: ${{ inputs.fail-on-stale }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_PROGRAM: ${{ inputs.program }}
      run: bash "$GITHUB_ACTION_PATH/scripts/github_action.sh"
