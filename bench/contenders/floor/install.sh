# shellcheck shell=bash
go build -o "$built" ./bench/contenders/floor
echo "the checkout's Kafka source, with the records thrown away"
