package json

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKeysInAnyOrder(t *testing.T) {
	x := newFixture(t, "l:long s:string eight_ch:long a_key_of_over_two_words:long a_key_of_over_two_wordz:long é:long o:struct<l:long,s:string,b:boolean>")
	members := strings.Fields(`"l":1 "s":"a" "eight_ch":2 "a_key_of_over_two_words":3 "a_key_of_over_two_wordz":4 "é":5 "other":[] "":6
		"o":{"l":7,"s":"b","b":true} "o":{"b":false,"s":"c","l":8} "\u006c":9 "l\"":10 "eight_cha":11`)
	members = append(members, `"l" :12`, ` "s": "d"`)
	broken := []string{`"l"1`, `{"l":1`, `l":1`, `"a_key_of_over_two_words`, ``}
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 1500 {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		text := "{" + strings.Join(members[:7], ",")
		if n%10 == 0 {
			text += "," + broken[random.IntN(len(broken))]
		}
		x.check(t, []byte(text+","+strings.Join(members[7:], ",")+"}"))
	}
	if x.root.byWord == nil {
		t.Error("the reader went on guessing")
	}
}
