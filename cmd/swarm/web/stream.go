package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"swarm/events"
)

// streamEvents sends a run's log as server-sent events, from after the one that
// the client names. When nobody writes the log any more it sends "end" and closes.
func (s *server) streamEvents(w http.ResponseWriter, r *http.Request) error {
	id, err := s.store.Find(r.PathValue("run"))
	if err != nil {
		return err
	}
	given := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0")
	after, err := strconv.ParseInt(given, 10, 64)
	if err != nil || after < 0 {
		return refuse(http.StatusBadRequest, "Last-Event-ID and after must be the seq of an event, not %.40q", given)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, "retry: 1000\n\n")
	end := map[string]string{}
	for e, damage := range events.Follow(r.Context(), s.store.Dir(id)) {
		var gone error
		switch {
		case damage != nil:
			end["error"] = damage.Error()
		case e == nil:
			gone = http.NewResponseController(w).Flush()
		case e.Seq > after:
			_, gone = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", e.Seq, events.Encode(e))
		}
		if gone != nil {
			break
		}
	}
	fmt.Fprintf(w, "event: end\ndata: %s\n\n", events.Encode(end))
	return nil
}
