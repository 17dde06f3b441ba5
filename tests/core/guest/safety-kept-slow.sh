# shellcheck shell=bash
# The suite 'safety' again, with kept descriptors.

export KEEP_DESCRIPTORS=1
. tests/core/guest/safety.sh
