# shellcheck shell=bash
# The suite 'rule' again, under a larger limit.
# guests: 6.12-v2

LIMIT=256
. tests/heap-guard/guest/rule.sh
