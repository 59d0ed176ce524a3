package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/weir/weir/internal/halt"
)

var cases = []struct {
	name string
	run  func(t *testing.T, open func() subject)
}{
	{"Empty", func(t *testing.T, open func() subject) { Probe(t, open()) }},
	{"RoundTrip", roundTrip},
	{"Written", written},
	{"CreateIsExclusive", createIsExclusive},
	{"Move", move},
	{"MoveKeepsTarget", moveKeepsTarget},
	{"Replace", replace},
	{"Open", openFrom},
	{"ContextEndsMidStream", contextEndsMidStream},
	{"RivalMoves", rivalMoves},
	{"ListAndRemove", listAndRemove},
	{"NamesStayText", namesStayText},
	{"NamesStayUnderRoot", namesStayUnderRoot},
	{"FileInDirectorysPlace", fileInDirectorysPlace},
	{"AbandonedWrite", abandonedWrite},
	{"EndedContext", endedContext},
	{"ContextEndsMidFile", contextEndsMidFile},
}

func written(t *testing.T, open func() subject) {
	s, before := open(), time.Now().Add(-2*time.Second)
	_, err := s.Written(t.Context(), "a/b")
	want(t, "Written", err, fs.ErrNotExist)
	s.put("a/b", "x")
	at, err := s.Written(t.Context(), "a/b")
	if err != nil || at.Before(before) || at.After(time.Now()) {
		t.Errorf("a new file was written at %v (%v)", at, err)
	}
}

func roundTrip(_ *testing.T, open func() subject) {
	writer, reader := open(), open()
	for _, size := range []int{0, 1, 65_536, 1 << 20, 3<<20 + 7} {
		name, content := fmt.Sprint("a/b/", size), string(Noise(size))
		writer.put(name, content)
		reader.holds(name, content)
	}
}

// atOnce runs act on several stores at the same moment, and returns their errors.
func atOnce(stores []subject, act func(i int, s subject) error) []error {
	errs := make([]error, len(stores))
	var group sync.WaitGroup
	for i, s := range stores {
		group.Go(func() { errs[i] = act(i, s) })
	}
	group.Wait()
	return errs
}

func createIsExclusive(t *testing.T, open func() subject) {
	errs := atOnce([]subject{open(), open(), open(), open()}, func(i int, s subject) error {
		return s.Create(t.Context(), "new/parents/file", strings.NewReader(fmt.Sprint(i)))
	})
	var winners string
	for i, err := range errs {
		if err == nil {
			winners += fmt.Sprint(i)
		} else {
			want(t, "a rival's Create", err, fs.ErrExist)
		}
	}
	late := open()
	want(t, "a later Create", late.Create(t.Context(), "new/parents/file", strings.NewReader("late")), fs.ErrExist)
	late.holds("new/parents/file", winners)
}

func move(t *testing.T, open func() subject) {
	s := open()
	s.put("staged/a", "content")
	want(t, "Move", s.Move(t.Context(), "staged/a", "x/y/z"), nil)
	want(t, "the same Move again", s.Move(t.Context(), "staged/a", "x/y/z"), fs.ErrNotExist)
	want(t, "a Move of nothing", s.Move(t.Context(), "staged/a", "other/z"), fs.ErrNotExist)
	s.holds("x/y/z", "content")
	s.lists("staged")
	s.lists("other")
}

func moveKeepsTarget(t *testing.T, open func() subject) {
	s := open()
	s.put("from", "ours")
	s.put("dir/to", "theirs")
	want(t, "Move onto a file", s.Move(t.Context(), "from", "dir/to"), fs.ErrExist)
	s.holds("from", "ours")
	s.holds("dir/to", "theirs")
}

func replace(t *testing.T, open func() subject) {
	s := open()
	for _, content := range []string{"the first", "second"} {
		s.put("staged/a", content)
		want(t, "Replace", s.Replace(t.Context(), "staged/a", "x/y"), nil)
		want(t, "the same Replace again", s.Replace(t.Context(), "staged/a", "x/y"), fs.ErrNotExist)
		s.holds("x/y", content)
	}
	s.lists("staged")
}

func openFrom(t *testing.T, open func() subject) {
	s, content := open(), Noise(3<<19)
	s.put("full", string(content))
	s.put("empty", "")
	for name, content := range map[string][]byte{"full": content, "empty": nil} {
		for _, offset := range []int{0, 1, 1<<20 + 5, len(content), len(content) + 1} {
			stream, err := s.Open(t.Context(), name, int64(offset))
			want(t, "Open", err, nil)
			got, err := io.ReadAll(stream)
			want(t, "reading", errors.Join(err, stream.Close()), nil)
			if !bytes.Equal(got, content[min(offset, len(content)):]) {
				t.Errorf("%s from %d: got %d wrong bytes", name, offset, len(got))
			}
		}
	}
}

func contextEndsMidStream(t *testing.T, open func() subject) {
	s := open()
	s.put("file", string(Noise(8<<20)))
	ctx, cancel := context.WithCancel(t.Context())
	stream, err := s.Open(ctx, "file", 0)
	cancel()
	want(t, "Open", err, nil)
	_, err = io.ReadAll(stream)
	want(t, "reading", err, context.Canceled)
	want(t, "Close", stream.Close(), nil)
	s.put("next", "whole")
}

func rivalMoves(t *testing.T, open func() subject) {
	rivals := []subject{open(), open(), open()}
	for round := range 20 {
		from, to := fmt.Sprint("staged/", round), fmt.Sprint("landed/", round, "/file")
		rivals[0].put(from, from)
		for _, err := range atOnce(rivals, func(_ int, s subject) error { return s.Move(t.Context(), from, to) }) {
			if err != nil {
				want(t, "a rival's Move", err, fs.ErrNotExist)
			}
		}
		rivals[0].holds(to, from)
	}
	rivals[0].lists("staged")
}

func listAndRemove(t *testing.T, open func() subject) {
	s := open()
	for _, name := range []string{"d/é", "d/b", "d/a/deeper", "d/B", "d/10", "d/9", "d/.hidden", "dd"} {
		s.put(name, "")
	}
	s.lists("d", ".hidden", "10", "9", "B", "a", "b", "é")
	s.lists("", "d", "dd")
	s.lists(".", "d", "dd")
	for range 2 {
		want(t, "Remove", s.Remove(t.Context(), "d/b"), nil)
	}
	s.lists("d", ".hidden", "10", "9", "B", "a", "é")
	s.put("d/b", "again")
}

func namesStayText(t *testing.T, open func() subject) {
	s := open()
	for _, part := range []string{"city=a%2Fb", "two words", "東京", "*?[a]{b}", "a#b", "'$x\"", "..a", strings.Repeat("n", 255)} {
		s.put("staged/"+part, part)
		want(t, "moving "+part, s.Move(t.Context(), "staged/"+part, part+"/"+part), nil)
		s.lists(part, part)
		s.holds(part+"/"+part, part)
	}
}

// everyCall returns the error of each kind of call on name. The file "kept" is the other end of each Move.
func everyCall(ctx context.Context, s subject, name string) []error {
	_, read := s.Read(ctx, name)
	_, size := s.Size(ctx, name)
	_, list := s.List(ctx, name)
	_, open := s.Open(ctx, name, 0)
	return []error{
		s.Replace(ctx, "kept", name), s.Replace(ctx, name, "kept"),
		read, size, list, open, s.Create(ctx, name, strings.NewReader("x")),
		s.Move(ctx, "kept", name), s.Move(ctx, name, "kept"), s.Remove(ctx, name),
	}
}

func namesStayUnderRoot(t *testing.T, open func() subject) {
	s := open()
	s.put("kept", "kept")
	for _, name := range []string{"../sibling", "a/../../sibling", "/absolute"} {
		for i, err := range everyCall(t.Context(), s, name) {
			if !halt.Is(err) {
				t.Errorf("call %d on %q: got %v, want a halt", i, name, err)
			}
		}
	}
	s.lists("", "kept")
}

// The contract's errors are about the file itself, so a caller must not get one for a bad parent.
func fileInDirectorysPlace(t *testing.T, open func() subject) {
	s := open()
	s.put("file", "kept")
	s.put("staged", "kept")
	for _, name := range []string{"file/a", "file/a/b"} {
		for _, err := range []error{s.Create(t.Context(), name, strings.NewReader("x")), s.Move(t.Context(), "staged", name)} {
			if !halt.Is(err) || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("writing %s: got %v, want a halt", name, err)
			}
		}
	}
	_, err := s.List(t.Context(), "file")
	want(t, "a List of a file", err, syscall.ENOTDIR)
	s.holds("file", "kept")
	s.holds("staged", "kept")
}

func abandonedWrite(t *testing.T, open func() subject) {
	broken := errors.New("the content broke off")
	content := io.MultiReader(bytes.NewReader(Noise(3<<19)), iotest.ErrReader(broken))
	want(t, "Create", open().Create(t.Context(), "staged/part", content), broken)
	collector := open()
	want(t, "Remove", collector.Remove(t.Context(), "staged/part"), nil)
	collector.lists("staged")
	collector.put("staged/part", "whole")
	collector.holds("staged/part", "whole")
}

func endedContext(t *testing.T, open func() subject) {
	s := open()
	s.put("kept", "kept")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for i, err := range everyCall(ctx, s, "other") {
		want(t, fmt.Sprint("call ", i), err, context.Canceled)
	}
	s.lists("", "kept")
}

// endless cancels a context at its second read, and never runs out.
type endless struct {
	reads  int
	cancel context.CancelFunc
}

func (r *endless) Read(p []byte) (int, error) {
	switch r.reads++; {
	case r.reads == 2:
		r.cancel()
	case r.reads > 100:
		return 0, errors.New("still reading long after the context ended")
	}
	return len(p), nil
}

func contextEndsMidFile(t *testing.T, open func() subject) {
	s := open()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	want(t, "Create", s.Create(ctx, "part", &endless{cancel: cancel}), context.Canceled)
	s.put("next", "whole")
	s.holds("next", "whole")
}
