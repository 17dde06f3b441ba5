# shellcheck shell=bash
# The queries again, with kept descriptors.
# guests: 6.12-v2 6.1-hybrid

export KEEP_DESCRIPTORS=1
. tests/core/guest/queries.sh
