package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	"driftless/internal/stack"
)

// Logs implements Service.
func (c *Client) Logs(ctx context.Context, q LogsQuery, out io.Writer) error {
	answer, err := c.open(ctx, logsRoute.spec, encodeQuery(q), nil)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	return c.drain(ctx, answer, out)
}

// Watch implements Service.
func (c *Client) Watch(ctx context.Context, send func(Event) error) error {
	answer, err := c.open(ctx, eventsRoute.spec, "", nil)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	for lines := bufio.NewReader(answer.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return cmp.Or(c.drain(ctx, answer, io.Discard), c.lost(ctx, err))
		}
		data, isEvent := bytes.CutPrefix(line, []byte("data: "))
		if !isEvent {
			continue
		}
		var event Event
		if err := json.Unmarshal(data, &event); err != nil {
			return c.lost(ctx, err)
		}
		if err := send(event); err != nil {
			return err
		}
	}
}

// Exec implements Service. The request's body stays open while use runs, so the hold ends with
// this process however that ends.
func (c *Client) Exec(ctx context.Context, id stack.ID, use func(Command) error) error {
	body, hold := io.Pipe()
	defer hold.Close()
	go pad(hold)
	answer, err := c.open(ctx, execRoute.spec, encodeQuery(oneStack{id}), body)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	var command Command
	if err := json.NewDecoder(answer.Body).Decode(&command); err != nil {
		return c.lost(ctx, err)
	}
	var end execEnd
	failure := use(command)
	if failure != nil {
		end.Error = failure.Error()
	}
	_ = json.NewEncoder(hold).Encode(end) // If the daemon is gone, drain says so.
	hold.Close()
	if err := c.drain(ctx, answer, io.Discard); err != nil && err.Error() != end.Error {
		return err
	}
	return failure
}

// pad writes white space into a request's body until that is closed. While the transport waits on
// a body, it notices neither a daemon that has died nor a context that has ended.
func pad(body io.Writer) {
	for range time.Tick(250 * time.Millisecond) {
		if _, err := io.WriteString(body, " "); err != nil {
			return
		}
	}
}

// Restore implements Service.
func (c *Client) Restore(ctx context.Context, req RestoreRequest, file io.Reader) ([]Restored, error) {
	if file == nil {
		out, err := restoreRoute.ask(ctx, c, req)
		return out.Restored, err
	}
	// The transport closes a body, and the file is the caller's.
	out, err := askJSON[restoredList](ctx, c, restoreFileRoute.spec, encodeQuery(req), io.NopCloser(file))
	return out.Restored, err
}
