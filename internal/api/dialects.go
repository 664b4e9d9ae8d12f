package api

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"odin-computerd/internal/action"
	"odin-computerd/internal/dialect"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/session"
)

const (
	dialectsPath = "/api/dialects/"
	// maxVendorImage keeps a picture, once in base64, under Anthropic's 5 MB.
	maxVendorImage = 3 << 20
	maxTaskLength  = 2000
	maxNoteLength  = 2000
)

func (s *Server) dialectRoute() route {
	return route{
		method: "POST", path: dialectsPath + "{vendor}", summary: "Carry out a computer call of anthropic, openai or gemini", handle: s.takeTurn,
		description: "The body is the call as the vendor's API returned it, or an array of one turn's calls. The reply is the result to send back. " +
			"The headers X-Odin-Status, X-Odin-Error and X-Odin-Note give the outcome. The query's app and task apply if a session is started.",
	}
}

func (s *Server) takeTurn(w http.ResponseWriter, r *http.Request) {
	turn, results, err := s.carryOut(w, r)
	if err != nil {
		results = []action.CallResult{{Status: action.Refused, Error: fault.From(err)}}
	}
	noteOutcome(w.Header(), results)
	var blocks any
	if err == nil {
		blocks, err = turn.Answer(results)
	}
	respond(w, outcomeOf(blocks, err))
}

func (s *Server) carryOut(w http.ResponseWriter, r *http.Request) (turn dialect.Turn, results []action.CallResult, err error) {
	vendor := chi.URLParam(r, "vendor")
	format, err := dialect.Find(vendor)
	if err != nil {
		return turn, nil, err
	}
	body, err := readBody(w, r)
	if err == nil {
		turn, err = format.Read(body, r.Header.Get(onceHeader))
	}
	task := cmp.Or(r.URL.Query().Get("task"), "An agent on a model of "+vendor+" gave no task")
	if err == nil && len(task) > maxTaskLength {
		err = fault.New(fault.InvalidArgument, "task is longer than %d bytes", maxTaskLength)
	}
	if err != nil {
		return turn, nil, err
	}
	caller := callerOf(r.Context())
	caller.MaxImageBytes = maxVendorImage
	results, err = s.manager.TakeTurn(r.Context(), caller, session.Turn{Calls: turn.Calls(), App: r.URL.Query().Get("app"), Task: task})
	return turn, results, err
}

// noteOutcome says in headers what not every vendor's block has room for.
func noteOutcome(header http.Header, results []action.CallResult) {
	status, cause := action.Outcome(results)
	header.Set("X-Odin-Status", string(status))
	if slices.ContainsFunc(results, func(result action.CallResult) bool { return result.Replayed }) {
		header.Set("X-Odin-Replayed", "true")
	}
	if cause == nil {
		return
	}
	header.Set("X-Odin-Error", string(cause.Code))
	failed := slices.IndexFunc(results, func(result action.CallResult) bool {
		return result.Status != action.Executed && result.Status != action.Skipped
	})
	note := dialect.Tell(results[max(0, failed)])
	if len(results) > 1 {
		note = "Call " + strconv.Itoa(failed+1) + " of this turn, after which none was run: " + note
	}
	// A header is ASCII on one line, and the note may quote what the model wrote.
	note = strings.ReplaceAll(strings.Trim(strconv.QuoteToASCII(note), `"`), `\"`, `"`)
	header.Set("X-Odin-Note", note[:min(len(note), maxNoteLength)])
}
