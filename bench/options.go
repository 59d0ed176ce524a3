package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// fewestRecords leaves no partition and no window empty.
const fewestRecords = 10_000

// size is a number of records, written as 300k or 2M.
type size int64

func (s size) String() string { return strings.ReplaceAll(humanize.SI(float64(s), ""), " ", "") }

func parseSize(text string) (size, error) {
	n, unit, err := humanize.ParseSI(text)
	if err != nil || unit != "" || n < fewestRecords {
		return 0, fmt.Errorf("%q is not a number of records from %v up, such as 300k or 2M", text, size(fewestRecords))
	}
	return size(math.Round(n)), nil
}

// sizes are the two runs whose difference gives the steady rate.
type sizes struct{ small, large size }

func (s *sizes) String() string { return fmt.Sprint(s.small, ",", s.large) }

func (s *sizes) Set(text string) (err error) {
	small, large, two := strings.Cut(text, ",")
	if !two {
		return errors.New("want two sizes, such as 2M,10M")
	}
	if s.small, err = parseSize(small); err != nil {
		return err
	}
	if s.large, err = parseSize(large); err == nil && s.large <= s.small {
		return errors.New("want the smaller size first")
	}
	return err
}

// choice is some of the known names.
type choice struct{ known, chosen []string }

func allOf(known []string) choice { return choice{known, known} }

func (c *choice) String() string { return strings.Join(c.chosen, ",") }

func (c *choice) Set(text string) error {
	c.chosen = strings.Split(text, ",")
	for _, name := range c.chosen {
		if !slices.Contains(c.known, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(c.known, ", "))
		}
	}
	return nil
}

func (c *choice) has(name string) bool { return slices.Contains(c.chosen, name) }

type options struct {
	workloads, contenders     choice
	headlineSizes, otherSizes sizes
	repeats, peerRepeats      int
	watch                     time.Duration
	weir, journal             string
	listServices              bool
}

func parseOptions(args []string) (options, error) {
	o := options{
		workloads: allOf(taskNames()), contenders: allOf(contenderNames()),
		headlineSizes: sizes{2e6, 10e6}, otherSizes: sizes{2e6, 4e6},
	}
	flags := flag.NewFlagSet("bench/run", flag.ContinueOnError)
	flags.Var(&o.workloads, "workloads", "the `names` of what to land")
	flags.Var(&o.contenders, "contenders", "the `names` of who lands it")
	flags.Var(&o.headlineSizes, "headline-sizes", "records in the `small,large` runs of "+headline)
	flags.Var(&o.otherSizes, "sizes", "records in the `small,large` runs of the other workloads")
	flags.IntVar(&o.repeats, "repeats", 3, "runs of Weir and the floor at each size")
	flags.IntVar(&o.peerRepeats, "peer-repeats", 1, "runs of each peer at each size")
	flags.DurationVar(&o.watch, "watch", 20*time.Second, "how long "+live+" produces for, and then how long it idles")
	flags.StringVar(&o.weir, "weir", "", "measure this `program`, and build none")
	flags.StringVar(&o.journal, "journal", "", "add each run to this `file`, and do not repeat the good runs that it holds")
	flags.BoolVar(&o.listServices, "services", false, "only check the options, and print the services that must be started")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	err := o.validate(flags.Args())
	if err != nil {
		fmt.Fprintln(flags.Output(), err) // as Parse does with its own
	}
	return o, err
}

func (o options) validate(rest []string) error {
	switch {
	case len(rest) > 0:
		return fmt.Errorf("%q is not an option", rest[0])
	case o.repeats < 1 || o.peerRepeats < 1:
		return errors.New("want -repeats and -peer-repeats of 1 or more")
	case o.watch < time.Second:
		return errors.New("want -watch of 1s or more")
	case len(o.schedule()) == 0 && !o.wantsLatency():
		return errors.New("none of those contenders runs any of those workloads")
	case o.weir != "":
		_, err := os.Stat(o.weir)
		return err
	}
	return nil
}

func (o options) wantsLatency() bool { return o.workloads.has(live) && o.contenders.has(subject) }

func (o options) sizesOf(workload string) sizes {
	if workload == headline {
		return o.headlineSizes
	}
	return o.otherSizes
}

func (o options) repeatsOf(c contender) int {
	if c.peer {
		return o.peerRepeats
	}
	return o.repeats
}

// missingServices returns those of test/services that the run needs and the environment does not name.
func (o options) missingServices() []string {
	needed := []string{"kafka", "python"}
	for _, t := range o.tasks() {
		needed = append(needed, t.store.service)
	}
	return slices.DeleteFunc(needed, func(name string) bool { return name == "" || addressOf(name) != "" })
}

func addressOf(service string) string { return os.Getenv("WEIR_TEST_" + strings.ToUpper(service)) }
