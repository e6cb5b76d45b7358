package worker

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/sleep"
	"swarm/swarm/wire"
	"swarm/worker/tool"
)

// This file is the attempt as a tool.Host.

// Ask calls a service of the coordinator.
func (a *attempt) Ask(ctx context.Context, service string, args, answer any) error {
	reply, err := a.request(ctx, wire.Request{Ask: &wire.Ask{Service: service, Args: events.Encode(args)}})
	if err != nil {
		return err
	}
	return events.Decode(reply.Value, answer)
}

// Fetch brings a blob of the run into the cache.
func (a *attempt) Fetch(ctx context.Context, hash string) (string, error) {
	blobs := a.cache.blobs
	for !blobs.Has(hash) {
		ours := false
		_, err, _ := a.cache.fetches.Do(hash, func() (any, error) {
			ours = true
			if a.worker.Embedded && a.linkLarge(hash) {
				return nil, nil
			}
			var blob wire.Blob
			if err := a.Ask(ctx, wire.ServiceBlob, hash, &blob); err != nil {
				return nil, err
			}
			if blob.Inline {
				return blobs.Put(blob.Content)
			}
			return nil, a.link.Download(ctx, a.job.Run, blobs, hash)
		})
		if ours { // another attempt's failure may be its own, so we try for ourselves
			return blobs.Path(hash), err
		}
	}
	return blobs.Path(hash), nil
}

// linkLarge takes a sound blob straight from the run's folder, if it would otherwise go through the object store.
func (a *attempt) linkLarge(hash string) bool {
	from := a.worker.RunBlobs
	if info, err := os.Stat(from.Path(hash)); err != nil || info.Size() <= wire.MaxInline {
		return false
	}
	found, _ := events.HashFile(from.Path(hash))
	return found == hash && a.cache.blobs.Link(from, hash) == nil
}

func (a *attempt) load(ctx context.Context, hash string) ([]byte, error) {
	if _, err := a.Fetch(ctx, hash); err != nil {
		return nil, err
	}
	return a.cache.blobs.Get(hash)
}

// Shared has one attempt of the run fetch the data while the others wait for it.
func (a *attempt) Shared(ctx context.Context, key string, fetch func(context.Context) ([]byte, error)) ([]byte, error) {
	for {
		var answer wire.DataAnswer
		if err := a.Ask(ctx, wire.ServiceData, wire.DataQuery{Key: key}, &answer); err != nil {
			return nil, err
		}
		if answer.Hash != "" {
			return a.load(ctx, answer.Hash)
		}
		if answer.Yours {
			data, err := a.share(ctx, key, fetch)
			if err != nil {
				_ = a.Ask(a.alive, wire.ServiceData, wire.DataQuery{Key: key, GiveUp: true}, &answer) // our end frees it too
			}
			return data, err
		}
		if err := sleep.For(ctx, 25*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (a *attempt) share(ctx context.Context, key string, fetch func(context.Context) ([]byte, error)) ([]byte, error) {
	data, err := fetch(ctx)
	if err != nil {
		return nil, err
	}
	hash, err := a.cache.blobs.Put(data)
	if err != nil {
		return nil, err
	}
	a.record(events.Event{Type: events.DataFetched, Body: &events.Body{Text: key, Whole: hash}})
	return data, a.flush(ctx, nil)
}

type textFile struct{ *strings.Reader }

func (textFile) Close() error { return nil }

// upstreamTexts are the upstream results that an attempt has asked for, by handle.
type upstreamTexts struct{ sync.Map }

// upstream asks for a result once, and not for each of its pages.
func (a *attempt) upstream(ctx context.Context, handle string) (text string, err error) {
	texts := tool.Keep(a.env, func() *upstreamTexts { return &upstreamTexts{} })
	if kept, ok := texts.Load(handle); ok {
		return kept.(string), nil
	}
	if err = a.Ask(ctx, wire.ServiceUpstream, handle, &text); err == nil {
		texts.Store(handle, text)
	}
	return text, err
}

// Result opens the whole of a tool result or of an upstream result.
func (a *attempt) Result(ctx context.Context, id string) (io.ReadSeekCloser, error) {
	if swarm.IsUpstream(id) {
		text, err := a.upstream(ctx, id)
		return textFile{strings.NewReader(text)}, err
	}
	a.mu.Lock()
	result := a.talk.result(id)
	a.mu.Unlock()
	switch {
	case result == nil:
		return nil, &tool.Error{Type: "not_found", Err: errors.New("no earlier result has that call_id")}
	case result.Whole == "":
		return textFile{strings.NewReader(result.Text)}, nil
	}
	path, err := a.Fetch(ctx, result.Whole)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}
