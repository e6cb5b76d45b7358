package worker

import (
	"context"
	"errors"
	"os"
	"slices"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// record adds events to the conversation. They reach the log with the next
// flush, so a last turn and the task's end share one message and one sync.
func (a *attempt) record(batch ...events.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.recordLocked(batch...)
}

func (a *attempt) recordLocked(batch ...events.Event) {
	a.unsent = append(append(a.unsent, a.pulse.Rest()...), batch...)
	for i := range batch {
		a.talk.apply(&batch[i])
	}
}

// tellOthers has the next flush carry what the run's other workers should know.
func (a *attempt) tellOthers(found []swarm.Trouble) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.found = append(a.found, found...)
}

func (a *attempt) note(kind, text string) {
	a.record(events.Event{Type: events.AgentNote, Data: events.Data{Reason: kind}, Body: &events.Body{Text: text}})
}

// flush returns once what was recorded, and end if given, is durable.
func (a *attempt) flush(ctx context.Context, end *swarm.End) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.unsent) == 0 && end == nil {
		return nil
	}
	req := wire.Request{Events: a.unsent, End: end, Found: a.found}
	if err := a.attach(ctx, &req); err != nil {
		return err
	}
	// From here the coordinator may have them, so they must not go again under another number.
	a.unsent, a.found = nil, nil
	_, err := a.request(a.alive, req)
	if errors.Is(err, errReplaced) {
		a.stop(err)
	}
	return err
}

// attach sends along the blobs that req refers to.
func (a *attempt) attach(ctx context.Context, req *wire.Request) error {
	room, group := 4*wire.MaxInline, events.Together()
	for _, hash := range slices.Compact(slices.Sorted(slices.Values(req.Hashes()))) {
		info, err := os.Stat(a.cache.blobs.Path(hash))
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		if size := int(info.Size()); size <= min(room, wire.MaxInline) {
			if req.Blobs == nil {
				req.Blobs = map[string][]byte{}
			}
			room -= size
			req.Blobs[hash], err = a.cache.blobs.Get(hash)
		} else {
			group.Go(func() error { return a.handOver(ctx, hash) })
		}
		if err != nil {
			return errors.Join(err, group.Wait())
		}
	}
	return group.Wait()
}

func (a *attempt) handOver(ctx context.Context, hash string) error {
	if a.worker.Embedded && a.worker.RunBlobs.Link(a.cache.blobs, hash) == nil {
		return nil
	}
	return a.link.Upload(ctx, a.job.Run, a.cache.blobs, hash)
}
