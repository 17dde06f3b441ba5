# shellcheck shell=bash
# The suite 'rule' again, under a larger limit.

LIMIT=256
. tests/heap-guard/guest/rule.sh
