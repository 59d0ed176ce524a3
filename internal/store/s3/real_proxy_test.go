//go:build services

package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/weir/weir/internal/job"
)

// meddler stands between a store and MinIO. It passes each request on to the server, or does not.
type meddler func(w http.ResponseWriter, r *http.Request, server http.Handler)

func (l lake) openThrough(meddle meddler) *Store {
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(l.server.Endpoint)))
	server.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	return l.open(job.S3{Endpoint: serve(l.T, func(w http.ResponseWriter, r *http.Request) { meddle(w, r, server) })})
}

func completes(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func dropReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// failEachRequest runs try once for each request that it makes, with that one meddled with.
func failEachRequest(t *testing.T, try func(l lake, hit func() bool)) {
	for n, more := int32(1), true; more; n++ {
		var requests atomic.Int32
		passed := t.Run(fmt.Sprint(n), func(t *testing.T) { try(newLake(t), func() bool { return requests.Add(1) == n }) })
		if more = passed && requests.Load() >= n; !more && n < 5 {
			t.Errorf("only %d requests were tried", n)
		}
	}
}

func TestRealOneObjectWhateverHappensToARequest(t *testing.T) {
	useMinIO(t)
	instead := func(handle http.HandlerFunc) meddler {
		return func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handle(w, r) }
	}
	var faults sync.WaitGroup // they mostly sleep, so -parallel need not hold them back
	for name, fault := range map[string]meddler{
		"throttled":         instead(refuse(503, "SlowDown")),
		"200 with an error": instead(refuse(200, "InternalError")),
		"reply dropped":     dropReply,
	} {
		for _, content := range [][]byte{large[:100], large} {
			faults.Go(func() {
				t.Run(fmt.Sprint(name, "/", len(content)), func(t *testing.T) {
					failEachRequest(t, func(l lake, hit func() bool) { landDespite(l, hit, fault, content) })
				})
			})
		}
	}
	faults.Wait()
}

func landDespite(l lake, hit func() bool, fault meddler, content []byte) {
	s := l.openThrough(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if hit() {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	// A false success on a read cannot be told from a wrong server, so it is left for the caller to try again.
	again := func(call func() error) {
		err := call()
		if errors.Is(err, errNotS3) {
			err = call()
		}
		l.want(err, nil)
	}
	again(func() error { return s.Create(l.Context(), "staged", bytes.NewReader(content)) })
	again(func() error { return s.Move(l.Context(), "staged", "landed") })
	l.holdsOnly(map[string][]byte{"landed": content})
	l.hasUploads("landed", 0)
}

func TestRealAnotherWorkerFinishesAKilledMove(t *testing.T) {
	useMinIO(t)
	failEachRequest(t, func(l lake, hit func() bool) {
		next := l.open(job.S3{})
		check(next.Create(l.Context(), "staged", bytes.NewReader(large)))
		life, die := context.WithCancel(l.Context())
		defer die()
		_ = l.openThrough(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			switch {
			case life.Err() != nil:
				refuse(400, "Dead")(w, r)
			case hit():
				server.ServeHTTP(httptest.NewRecorder(), r)
				die()
				<-r.Context().Done()
			default:
				server.ServeHTTP(w, r)
			}
		}).Move(life, "staged", "landed")
		if err := next.Move(l.Context(), "staged", "landed"); err != nil {
			l.want(err, fs.ErrNotExist)
		}
		l.holdsOnly(map[string][]byte{"landed": large})
		l.hasUploads("landed", 0)
	})
}

func TestRealACompletionThatEndsAt200KeepsTheSource(t *testing.T) {
	useMinIO(t)
	l := newLake(t)
	l.put("staged", large[:100])
	s := l.openThrough(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !completes(r) {
			server.ServeHTTP(w, r)
		}
	})
	wantError(t, s.Move(t.Context(), "staged", "landed"), false, "not S3's")
	l.holdsOnly(map[string][]byte{"staged": large[:100]})
	l.hasUploads("landed", 0)
}

func TestRealAFileThatAppearsAtTheLastInstantIsKept(t *testing.T) {
	useMinIO(t)
	l, ours, theirs := newLake(t), []byte("ours"), []byte("theirs")
	l.put("staged", ours)
	l.put("empty", nil)
	s := l.openThrough(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if completes(r) || r.Method == http.MethodPut && !r.URL.Query().Has("uploadId") {
			l.put(r.URL.Path[len(l.bucket)+2:], theirs)
		}
		server.ServeHTTP(w, r)
	})
	l.want(s.Move(t.Context(), "staged", "a"), fs.ErrExist)
	l.want(s.Move(t.Context(), "empty", "b"), fs.ErrExist)
	l.want(s.Create(t.Context(), "c", bytes.NewReader(ours)), fs.ErrExist)
	l.want(s.Create(t.Context(), "d", bytes.NewReader(large)), fs.ErrExist)
	l.holdsOnly(map[string][]byte{"staged": ours, "empty": nil, "a": theirs, "b": theirs, "c": theirs, "d": theirs})
}

func TestRealAServerThatIgnoresConditions(t *testing.T) {
	useMinIO(t)
	l, ours, theirs := newLake(t), []byte("ours"), []byte("theirs")
	l.put("staged", ours)
	s := l.openThrough(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("X-Amz-Copy-Source") != "" {
			l.put("landed", theirs)
		}
		if r.Header.Get("If-None-Match") != "" {
			r.Header.Del("If-None-Match")
			r.Header.Del("Accept-Encoding") // the proxy may change it
			keys := aws.Credentials{AccessKeyID: l.server.AccessKey, SecretAccessKey: l.server.SecretKey}
			check(v4.NewSigner().SignHTTP(r.Context(), keys, r, r.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", time.Now()))
		}
		server.ServeHTTP(w, r)
	})
	l.want(s.Move(t.Context(), "staged", "landed"), fs.ErrExist)
	l.want(s.Create(t.Context(), "landed", bytes.NewReader(ours)), fs.ErrExist)
	l.want(s.Move(t.Context(), "staged", "free"), nil)
	l.holdsOnly(map[string][]byte{"free": ours, "landed": theirs})
}

func TestRealAPausedWorkerCannotBringBackARetiredFile(t *testing.T) {
	useMinIO(t)
	l := newLake(t)
	rival := l.open(job.S3{})
	check(rival.Create(t.Context(), "staged", bytes.NewReader(large[:100])))
	paused := l.openThrough(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if completes(r) {
			check(rival.Move(t.Context(), "staged", "two words"))
			check(rival.Remove(t.Context(), "two words"))
		}
		server.ServeHTTP(w, r)
	})
	l.want(paused.Move(t.Context(), "staged", "two words"), fs.ErrNotExist)
	l.holdsOnly(nil)
}
