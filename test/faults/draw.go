//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"
)

const (
	smallestRound, largestRound = 14, 22

	roundSpread = 10 * time.Second // a round's faults begin within this time
	usualRound  = 60 * time.Second // paces the producer until it has been measured
)

// fault is one of a kind, with its own dice so that overlapping faults do not change each other's throws.
type fault struct {
	kind   *kind
	worker int
	after  time.Duration
	dice   *rand.Rand
}

// round is faults that overlap.
type round []fault

// draw deals out at least count faults, in proportion to the shares of the kinds that match only.
func draw(seed uint64, count int, only string) ([]round, error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return !wanted.MatchString(k.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no kind of fault matches %q: docs/faults.md lists them", only)
	}
	shares := 0
	for _, k := range chosen {
		shares += k.share
	}
	dice := rand.New(rand.NewPCG(seed, 0))
	deal := func(k *kind) fault {
		return fault{k, dice.IntN(workerCount), time.Duration(dice.Int64N(int64(roundSpread))), rand.New(rand.NewPCG(seed, dice.Uint64()))}
	}
	var deck, rest []fault // one of each kind comes first, so that a run which is cut short has them all
	for _, k := range chosen {
		deck = append(deck, deal(k))
		for range (count*k.share+shares-1)/shares - 1 {
			rest = append(rest, deal(k))
		}
	}
	for _, part := range [][]fault{deck, rest} {
		dice.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
	}
	deck = append(deck, rest...)
	var rounds []round
	for len(deck) > 0 {
		size := min(len(deck), smallestRound+dice.IntN(largestRound-smallestRound+1))
		rounds, deck = append(rounds, deck[:size]), deck[size:]
	}
	return rounds, nil
}

// upTo returns a time of at least a tenth of the longest.
func (f fault) upTo(longest time.Duration) time.Duration {
	return (longest/10 + time.Duration(f.dice.Int64N(int64(longest/10*9)))).Round(time.Millisecond)
}

func pick[T any](f fault, choices ...T) T { return choices[f.dice.IntN(len(choices))] }
