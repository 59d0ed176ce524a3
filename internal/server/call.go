package server

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/halt"
)

const (
	maxBodyBytes = 1 << 20 // a reset may name thousands of partitions
	callTime     = time.Minute

	// Calls that read records or files take memory and time, so few run at once.
	longCallTime = 5 * time.Minute
	maxLongCalls = 2
)

// route is an operation, with all that its description needs.
type route struct {
	method, path, summary string
	query                 map[string]string // each parameter's meaning
	long, unloaded        bool              // the second serves a file that has never loaded too

	request, reply reflect.Type
	answer         func(http.ResponseWriter, *http.Request, call)
}

// call is a request about one job.
type call struct {
	*runner
	name  string
	app   *app.App
	query url.Values
}

// handle gives a route the function that answers it. A POST's body is its Request.
func handle[Request, Reply any](r route, do func(context.Context, call, Request) (Reply, error)) route {
	r.request, r.reply = reflect.TypeFor[Request](), reflect.TypeFor[Reply]()
	r.answer = func(w http.ResponseWriter, request *http.Request, c call) {
		var body Request
		if r.method == http.MethodPost && !readBody(w, request, &body) {
			return
		}
		reply, err := do(request.Context(), c, body)
		if err != nil {
			refuse(w, statusOf(err), *c.trouble(err))
			return
		}
		send(w, http.StatusOK, reply)
	}
	return r
}

// readBody insists on JSON's own type, which no form can send.
func readBody[T any](w http.ResponseWriter, r *http.Request, body *T) bool {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, Trouble{Reason: "the request is not JSON", Next: "send Content-Type: application/json"})
		return false
	} else if r.ContentLength == 0 {
		return true
	}
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxBodyBytes), body, json.RejectUnknownMembers(true))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, Trouble{Reason: fmt.Sprintf("the request is over %d MB", maxBodyBytes>>20)})
	} else if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		reason := fmt.Sprintf("the request's %q cannot be a JSON %s", wrong.JSONPointer.LastToken(), wrong.JSONKind)
		if errors.Is(err, json.ErrUnknownName) {
			reason = fmt.Sprintf("this call takes no %q", wrong.JSONPointer.LastToken())
		}
		refuse(w, http.StatusBadRequest, Trouble{Reason: reason, Next: "see /api/openapi.json"})
	} else if err != nil {
		refuse(w, http.StatusBadRequest, Trouble{Reason: err.Error(), Next: "see /api/openapi.json"})
	}
	return err == nil
}

func statusOf(err error) int {
	switch stop, halted := errors.AsType[*halt.Error](err); {
	case !halted:
		return http.StatusServiceUnavailable
	case stop.Kind == halt.Usage:
		return http.StatusBadRequest
	}
	return http.StatusConflict
}

func refuse(w http.ResponseWriter, status int, t Trouble) { send(w, status, t) }

func send[T any](w http.ResponseWriter, status int, reply T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, reply, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true)) // the caller has gone
}

// count reads the parameter n.
func (c call) count(usual, most int) (int, error) {
	if !c.query.Has("n") {
		return usual, nil
	}
	n, err := strconv.Atoi(c.query.Get("n"))
	if err != nil || n < 1 || n > most {
		return 0, halt.Errorf(halt.Usage, "n must be a number from 1 to %d", most)
	}
	return n, nil
}

// dispatch finds a route's job, and bounds the call.
func (s *Supervisor) dispatch(r route, longCalls chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		c := call{name: request.PathValue("name"), query: request.URL.Query()}
		if c.runner = s.runners()[c.name]; c.runner == nil {
			refuse(w, http.StatusNotFound, Trouble{Reason: fmt.Sprintf("there is no job %q", c.name), Next: "see /api/jobs"})
			return
		}
		if _, c.app, _ = c.parts(); c.app == nil && !r.unloaded {
			refuse(w, http.StatusConflict, Trouble{Reason: "the job's file has not loaded", Next: "mend " + c.shellFile})
			return
		}
		limit := callTime
		if r.long {
			select {
			case longCalls <- struct{}{}:
				defer func() { <-longCalls }()
				limit = longCallTime
			default:
				refuse(w, http.StatusTooManyRequests, Trouble{Reason: "other samples, audits or lists of rejects are under way", Next: "try again in a moment"})
				return
			}
		}
		ctx, cancel := context.WithTimeout(request.Context(), limit)
		defer cancel()
		r.answer(w, request.WithContext(ctx), c)
	}
}
