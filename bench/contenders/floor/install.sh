# shellcheck shell=bash
go build -o "$built" ./bench/contenders/floor
