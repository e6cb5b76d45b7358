package model

import (
	"context"
	"errors"
	"net"
	"net/http"
	"testing"
	"time"

	"swarm/swarm"
)

func TestACallThatIsConnectingIsNotSentAfterARefusal(t *testing.T) {
	s := play(t, "")
	m, dialling := s.model(t, "other/m"), make(chan struct{})
	m.Streamer.(*client).http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
		close(dialling)
		<-t.Context().Done()
		return nil, errors.New("too late")
	}
	refusal := errorf(BadKey, "refused")
	go func() {
		<-dialling
		_ = NewRoute([]*Model{m}, "1").Failed(m, time.Now(), refusal, false) // it only asks for the next model
	}()
	if _, err := NewRoute([]*Model{m}, "1").Call(t.Context(), m, &Request{Idle: time.Minute}, func(string) {}); !errors.Is(err, refusal) || len(s.sent()) > 0 {
		t.Errorf("%v, after %d requests", err, len(s.sent()))
	}
}

func TestAnotherWorkersPauseIsKeptAsOurOwn(t *testing.T) {
	onFleet(t, func(t *testing.T, f *fleet, a, sibling, other *Model) {
		here := &Model{Name: a.Name, health: &health{}}
		route, began := NewRoute([]*Model{here}, "1"), time.Now()
		_ = route.Failed(here, began, &Error{Kind: Unreachable}, false) // it only asks for a wait
		if found := route.Found(); len(found) > 0 {
			t.Errorf("one machine's network holds the others: %+v", found)
		}
		_ = route.Failed(here, began, &Error{Kind: RateLimited, RetryAfter: 5 * time.Minute}, false)
		var troubles swarm.Troubles
		troubles.Add("here", route.Found(), began)
		time.Sleep(20 * time.Second)
		a.Heed("1", troubles.For("there", time.Now())[0])

		if by, took, _ := f.turn("1", a, other); by != other || took > time.Second {
			t.Errorf("%s answered after %s", by.Name, took)
		}
		for _, c := range []struct {
			m    *Model
			free time.Duration
		}{{sibling, maxSharedPause}, {a, 5 * time.Minute}} {
			if by, _, _ := f.turn("1", c.m); by != c.m || time.Since(began) < c.free || time.Since(began) > c.free+3*time.Second {
				t.Errorf("%s was called after %s", c.m.Name, time.Since(began))
			}
		}
		if news := troubles.For("there", time.Now()); len(news) > 0 {
			t.Errorf("it outlasts its time: %+v", news)
		}
	})
}
