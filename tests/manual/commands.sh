#!/usr/bin/env bash
# Runs each `millpond` command of the README and the manual on the emulator. It must succeed, leave
# the files that it names, and print the words that the page shows under it, in their order.
# A command within a sentence is often incomplete, so only its options are looked up.
#
# Usage: tests/manual/commands.sh MILLPOND EMULATOR_FOLDER STAND_IN
set -euo pipefail
millpond=$1 emulator=$2 stand_in=$3
checkout=$(realpath "$(dirname "$0")/../..")
recordings=$checkout/tests/recordings
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export LD_LIBRARY_PATH=$emulator MILLPOND_EMULATOR_PROFILE=multi

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# Enters a new folder with what the pages take for granted. It is the commands' whole PATH too.
enter_surroundings() {
    cd "$(mktemp -d -p "$scratch")"
    mkdir -p build/bin
    ln -s "$millpond" build/bin
    ln -s "$millpond" "$checkout/examples" "$(command -v zcat)" "$(command -v gzip)" .
    for name in program pipeline slow_free stalls thrust_sort solver python torchrun; do
        ln -s "$stand_in" "$name"
    done
    for name in before after recording; do
        cp "$recordings/thrust_sort.mpr" "$name.mpr"
    done
    gzip <"$checkout/tests/fuzz/seeds/traces/rmm.csv" >rmm_log.csv.gz
}

# mpirun -n COUNT COMMAND...: two ranks do for any count.
mpirun() {
    OMPI_COMM_WORLD_RANK=0 "${@:3}" && OMPI_COMM_WORLD_RANK=1 "${@:3}"
}

# jq -r FILTER: fails unless the input has the filter's keys, nested in that order.
jq() {
    local key pattern='*'
    for key in ${2//[^a-z_]/ }; do
        pattern+="\"$key\":*"
    done
    # shellcheck disable=SC2053
    [[ $(</dev/stdin) == $pattern ]]
}

# Prints a line for each command in an `sh` or `console` block: its line number, the command and the
# output that is shown, parted by tabs. Left out is what only a GPU or the real program can give:
# doctor's verdict on the speeds, an example's own NAME=VALUE lines, the device's name and places.
commands_of() {
    awk '
        /^```/ { language = substr($0, 4); is_shown = 0; next }
        language == "sh" || (language == "console" && sub(/^\$ /, "")) {
            sub(/ +#.*/, "")
            if (is_shown = /(^| |bin\/)millpond [a-z-]/)
                printf "\n%d\t%s\t", FNR, $0
            is_shown = is_shown && language == "console"
            next
        }
        is_shown && /^Verdict$/ { is_shown = 0 }
        is_shown && !/^[a-z_]+=/ {
            gsub(/\(NVIDIA [^)]*\)|[^ ]+ at [a-z_]+\.cu:[0-9]+|main in [a-z_]+/, "")
            printf "%s ", $0
        }
        END { print "" }' "$1" | sed /^$/d
}

# One word a line, without the numbers and their units, which differ from run to run.
words() {
    sed -E 's/[0-9]+ ([mun]?s|[KMGT]?i?B(\/s)?)\b//g' | tr -cs 'A-Za-z_' '\n' | sed /^$/d
}

# Stand-ins launch no kernels. Where the real program was recorded on a GPU, that report follows.
add_recorded_report() {
    for word in $1; do
        [ ! -f "$recordings/$word.mpr" ] || "$millpond" report "$recordings/$word.mpr"
    done
}

check_command() {
    local place=$1 command=$2 shown=$3 output missing file
    # The manual's pid is 4242.
    output=$(PATH=$PWD && eval "${command//.4242./.*.}" 2>&1 </dev/null) ||
        fail "$place: failed: $command" "$output"
    while read -r file; do
        # Each rank adds its host and its number to a recording's name.
        [ -s "$file" ] || compgen -G "${file%.mpr}.*.rank1.mpr" >/dev/null ||
            fail "$place: there is no $file after: $command"
    done < <(grep -oE '[a-z_]+\.(mpr|html|json)\b' <<<"$command")
    output+=$'\n'$(add_recorded_report "$command")
    missing=$(diff --minimal <(words <<<"$shown") <(words <<<"$output") | sed -n 's/^< //p' || true)
    [ -z "$missing" ] || fail "$place: $command does not print: ${missing//$'\n'/ }" "$output"
}

check_mention() {
    local page=$1 name=$2 help
    help=$("$millpond" "$name" --help) || fail "$page: there is no millpond $name"
    for word in "${@:3}"; do
        [ "$word" != -- ] || break
        [[ $word != -* ]] || grep -qE -- "^  (-., )?$word([ ,]|$)" <<<"$help" ||
            fail "$page: millpond $name has no option $word"
    done
}

count=0
for page in "$checkout"/README.md "$checkout"/docs/*.md; do
    enter_surroundings
    while IFS=$'\t' read -r line command shown; do
        check_command "$page:$line" "$command" "$shown"
        count=$((count + 1))
    done < <(commands_of "$page")
    while read -ra mention; do
        check_mention "$page" "${mention[@]}"
    done < <(grep -oP '`(mpirun [^`]*)?millpond \K[a-z][^`]*' "$page")
done
[ "$count" -gt 0 ] || fail "No command was found in the manual"
echo "Ran $count commands"
