#!/bin/sh
# usage: completions.sh PROGRAM DIR
set -e
mkdir -p "$2"
for shell in bash zsh fish; do
  "$1" completion $shell >"$2/driftless.$shell"
done
