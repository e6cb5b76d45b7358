package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"swarm/events"
	"swarm/swarm/wire"
)

// transfersAtOnce bounds the blobs that move side by side.
const transfersAtOnce = 16

// ErrFenced means that another coordinator has appended to the run.
var ErrFenced = errors.New("another coordinator has taken the run over")

// Append commits lines after the last message that r has seen, in one piece,
// once the blobs that they refer to are in the object store. owner is unique to the coordinator.
func (r *Run) Append(ctx context.Context, owner string, lines []byte, blobs events.Blobs, hashes []string) error {
	var msg *nats.Msg
	err := r.renewing(ctx, owner, func(ctx context.Context) error {
		err := r.move(hashes, func(hash string) error { return r.cluster.Upload(ctx, r.ID, blobs, hash) })
		if err == nil {
			msg, err = r.cluster.Pack(ctx, r.ID, wire.LogSubject(r.ID), lines)
		}
		return err
	})
	if err == nil {
		err = r.commit(ctx, owner, msg)
	}
	return r.failed(err)
}

// renewing keeps the lease with empty commits while upload runs, which on a slow link may outlast it.
func (r *Run) renewing(ctx context.Context, owner string, upload func(context.Context) error) error {
	threshold, err := thresholdOf(r.stream.CachedInfo())
	if err != nil {
		return err
	}
	if r.at == 0 { // there is no lease yet
		return upload(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error)
	go func() { done <- upload(ctx) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(threshold / 3):
			if err := r.commit(ctx, owner, &nats.Msg{Subject: wire.LogSubject(r.ID)}); err != nil {
				cancel()
				<-done //nolint:errcheck // it only reports the cancellation
				return err
			}
		}
	}
}

func (r *Run) commit(ctx context.Context, owner string, msg *nats.Msg) error {
	if msg.Header == nil {
		msg.Header = nats.Header{}
	}
	msg.Header.Set(ownerHeader, owner)
	wait := 500 * time.Millisecond
	err := wire.Persist(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		wait = min(2*wait, askFor+time.Duration(len(msg.Data)>>16)*time.Second)
		return r.publish(ctx, msg)
	})
	if err == nil {
		r.at++
	}
	return err
}

// publish can be repeated: only one message can follow r.at. If it is told that
// one already does, that may be its own earlier try, whose answer was lost.
func (r *Run) publish(ctx context.Context, msg *nats.Msg) error {
	_, err := r.cluster.JS.PublishMsg(ctx, msg, jetstream.WithExpectLastSequence(r.at), jetstream.WithRetryAttempts(0))
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	taken := refused && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
	if !taken && !errors.Is(err, jetstream.ErrNoStreamResponse) {
		return err
	}
	switch next, readErr := r.stream.GetMsg(ctx, r.at+1); {
	case errors.Is(readErr, jetstream.ErrStreamNotFound):
		return readErr
	case errors.Is(readErr, jetstream.ErrMsgNotFound):
		return err // still being replicated
	case readErr != nil:
		return readErr
	case next.Header.Get(ownerHeader) != msg.Header.Get(ownerHeader):
		return wire.Final(ErrFenced)
	}
	return nil
}

// move transfers each blob that has not been yet, in either direction.
func (r *Run) move(hashes []string, transfer func(hash string) error) error {
	if r.stored == nil {
		r.stored = map[string]bool{}
	}
	var group errgroup.Group
	group.SetLimit(transfersAtOnce)
	for _, hash := range hashes {
		if !r.stored[hash] {
			r.stored[hash] = true
			group.Go(func() error { return transfer(hash) })
		}
	}
	err := group.Wait()
	if err != nil {
		clear(r.stored)
	}
	return err
}
