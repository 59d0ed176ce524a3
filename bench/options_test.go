package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func optionsOf(t *testing.T, args string) options {
	t.Helper()
	o, err := parseOptions(strings.Fields(args))
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestSchedule(t *testing.T) {
	var got []string
	for _, r := range optionsOf(t, "-workloads s3,events -contenders spark,weir -repeats 2 -headline-sizes 100k,1.1M -sizes 20000,30k").schedule() {
		got = append(got, fmt.Sprint(r.task.name, " ", r.contender.name, " ", r.records))
	}
	want := []string{
		"events weir 100k", "events weir 1.1M", "events spark 100k", "events spark 1.1M", "events weir 100k", "events weir 1.1M",
		"s3 weir 20k", "s3 weir 30k", "s3 weir 20k", "s3 weir 30k",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyMissingServicesAreStarted(t *testing.T) {
	t.Setenv("WEIR_TEST_KAFKA", "127.0.0.1:9092")
	for _, name := range []string{"PYTHON", "HDFS", "S3"} {
		t.Setenv("WEIR_TEST_"+name, "")
	}
	if got := optionsOf(t, "-workloads events,s3").missingServices(); !slices.Equal(got, []string{"python", "s3"}) {
		t.Errorf("got %q", got)
	}
}

func TestBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"-sizes 2M": "two sizes", "-sizes 2M,1M": "smaller size first", "-sizes 5,1M": `"5"`, "-sizes 1M,2MB": `"2MB"`,
		"-repeats 0": "-repeats", "-peer-repeats 0": "-peer-repeats", "-watch 0s": "-watch", "2M": "not an option",
		"-contenders weir,nobody": `"nobody"`, "-workloads nothing": `"nothing"`, "-weir nowhere": "nowhere",
		"-workloads s3,latency -contenders spark": "none of those",
	} {
		if _, err := parseOptions(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
