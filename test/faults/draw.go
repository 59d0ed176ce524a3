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
	smallestRound, largestRound = 10, 16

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
	var deck []fault
	for _, k := range chosen {
		for range max(1, (count*k.share+shares-1)/shares) {
			deck = append(deck, fault{k, dice.IntN(workerCount), time.Duration(dice.Int64N(int64(roundSpread))), rand.New(rand.NewPCG(seed, dice.Uint64()))})
		}
	}
	dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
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
