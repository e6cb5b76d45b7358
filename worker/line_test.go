package worker

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// The other end is always one repeat behind, as a coordinator is that needs over a second for a large message.
func TestALateAnswerCounts(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"small": 1, "through the object store": 2 << 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
			if err != nil {
				t.Fatal(err)
			}
			s.Start()
			defer s.Shutdown()
			nc, err := nats.Connect("", nats.InProcessServer(s))
			if err != nil {
				t.Fatal(err)
			}
			defer nc.Close()
			var before *nats.Msg
			if _, err := nc.Subscribe("slow", func(msg *nats.Msg) {
				if before != nil {
					_ = before.Respond(events.Encode(&wire.Reply{Output: 7}))
				}
				before = msg
			}); err != nil {
				t.Fatal(err)
			}
			link, err := wire.NewLink(nc)
			if err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			l := &line{link: link, subject: "slow", job: wire.Job{Run: "run"}}
			reply, err := l.request(ctx, wire.Request{End: &swarm.End{Body: events.Body{Text: strings.Repeat("x", size)}}})
			if err != nil || reply.Output != 7 {
				t.Fatal(reply, err)
			}
		})
	}
}
