package partitiontest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"
)

type result struct {
	Values [][]string `json:"values,omitempty"`
	Error  string     `json:"error,omitempty"`
}

// Handler returns one node's HTTP API.
func (s *StandIn) Handler(node int) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /status", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("key") == "store.db_applied_index" {
			fmt.Fprint(w, s.index)
		} else {
			fmt.Fprint(w, "{}")
		}
	})
	routes.HandleFunc("POST /db/query", s.led(node, s.statements(s.query)))
	routes.HandleFunc("POST /db/execute", s.led(node, s.statements(func(script string) ([]string, error) {
		return nil, s.execute(script)
	})))
	routes.HandleFunc("GET /db/backup", s.led(node, s.serveBackup))
	routes.HandleFunc("POST /db/load", s.led(node, s.serveLoad))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.dead[node] {
			panic(http.ErrAbortHandler)
		}
		if user, password, _ := r.BasicAuth(); user != User || password != Password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

// led serves what only a leader can. A follower forwards unless told to redirect.
func (s *StandIn) led(node int, serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		redirect := r.URL.Query().Has("redirect")
		switch {
		case s.leader == Nobody && r.URL.Path == "/db/load":
			http.Error(w, "store not ready", http.StatusInternalServerError)
		case s.leader == Nobody && redirect:
			http.Error(w, "leader not found", http.StatusInternalServerError)
		case s.leader == Nobody:
			http.Error(w, "leader not found", http.StatusServiceUnavailable)
		case s.leader != node && redirect:
			w.Header().Set("Location", s.api[s.leader].URL+r.URL.RequestURI())
			w.WriteHeader(http.StatusMovedPermanently)
		default:
			serve(w, r)
		}
	}
}

func (s *StandIn) statements(run func(string) ([]string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var statements []string
		if json.NewDecoder(r.Body).Decode(&statements) != nil {
			http.Error(w, "invalid JSON body", http.StatusBadRequest)
			return
		}
		var results []result
		for _, statement := range statements {
			values, err := run(statement)
			if errors.Is(err, errClosed) {
				answer(w, err.Error())
				return
			}
			results = append(results, resultOf(values, err))
		}
		answer(w, "", results...)
	}
}

func (s *StandIn) serveBackup(w http.ResponseWriter, r *http.Request) {
	if query := r.URL.Query(); query.Has("vacuum") && query.Get("fmt") == "delete" {
		http.Error(w, "invalid backup format", http.StatusInternalServerError)
		return
	}
	image, fault, err := s.backup()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(image) // a client may hang up
	switch fault {
	case LeaderDies:
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case EndsEarly:
		fmt.Fprintln(w, "unexpected EOF")
	default:
	}
}

func (s *StandIn) serveLoad(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	switch fault := s.nextFault(); {
	case fault == LeaderDies:
		panic(http.ErrAbortHandler)
	case fault == DoesNothing, len(body) == 0:
		answer(w, "")
	case fault == FailsInsideOK, !isImage(body) && !utf8.Valid(body):
		answer(w, "string field contains invalid UTF-8")
	case !isImage(body):
		answer(w, "", resultOf(nil, s.execute(string(body))))
	default:
		if err := s.load(body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		answer(w, "")
	}
}

func resultOf(values []string, err error) (r result) {
	if err != nil {
		return result{Error: err.Error()}
	}
	for _, value := range values {
		r.Values = append(r.Values, []string{value})
	}
	return r
}

// answer writes a 200, whether or not there was an error.
func answer(w http.ResponseWriter, complaint string, results ...result) {
	_ = json.NewEncoder(w).Encode(struct { // a client may hang up
		Results []result `json:"results"`
		Error   string   `json:"error,omitempty"`
	}{append([]result{}, results...), complaint})
}
