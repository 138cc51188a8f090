#!/bin/sh
# Takes GWIT's arguments and prints its answers. EVERYPATH names the executable (default: the one on PATH).
everypath=${EVERYPATH:-everypath}

if [ "$1" = -v ] || [ "$1" = --version ]; then
    exec "$everypath" --version
elif [ "$1" = --witness ] && [ $# -ge 3 ]; then
    witness=$2 property=$3
    shift 3
elif [ "$1" != --witness ] && [ $# -ge 2 ]; then
    property=$1 witness=$2
    shift 2
else
    echo "usage: $0 --witness WITNESS PROPERTY DIR...   or   $0 PROPERTY WITNESS" >&2
    exit 2
fi
[ $# -gt 0 ] || set -- .

"$everypath" validate --witness="$witness" --property="$property" -- "$@"
case $? in
    0) echo "== ERROR" ;;
    1) echo "== OK" ;;
    3) echo "== DONT-KNOW" ;;
    *) echo "== DONT-KNOW"; exit 2 ;;
esac
