package kube

import (
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"driftless/internal/durable"
	"driftless/planner/runner"
)

// maxCall bounds one call, with its files.
const maxCall = 10 * time.Minute

// errNotYours refuses a pod that does not hold the run, or no longer does.
var errNotYours = errors.New("the run is over, or is another pod's")

// Handler answers the calls of pods, under Prefix. A key opens its own run, while that lasts.
func (j *Jobs) Handler() http.Handler {
	mux := http.NewServeMux()
	for call, serve := range map[string]func(*run, io.Reader, io.Writer) error{
		callOrder: (*run).serveOrder, callProgress: (*run).serveProgress, callResult: (*run).serveResult,
	} {
		mux.HandleFunc("POST "+Prefix+"{job}/"+call, func(w http.ResponseWriter, req *http.Request) {
			r := j.find(req.PathValue("job"))
			if r == nil || subtle.ConstantTimeCompare([]byte(req.Header.Get("Authorization")), []byte(r.Key.authorization())) != 1 {
				http.Error(w, "the daemon knows no such run", http.StatusUnauthorized)
				return
			}
			// A writer that has no deadlines has none to replace.
			control, deadline := http.NewResponseController(w), time.Now().Add(maxCall)
			_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline)
			if err := serve(r, req.Body, w); err != nil {
				http.Error(w, err.Error(), statusOf(err))
			}
		})
	}
	return mux
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errNotYours):
		return http.StatusGone
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusInternalServerError
}

func (r *run) serveOrder(in io.Reader, out io.Writer) error {
	asked, err := openParcel[claim](in, r.Key)
	if err != nil {
		return err
	}
	if err := r.grant(asked.message); err != nil {
		return err
	}
	return writeParcel(out, r.Key, r.order, orderFiles(r.order.Request))
}

// grant gives the run to a pod. From here on an apply may have begun, whether or not that is ever
// heard of, and an empty journal says so.
func (r *run) grant(c claim) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over() || r.order == nil || c.Pod == "" || r.Pod != "" && r.Pod != c.Pod {
		return errNotYours
	}
	r.Pod, r.heard, r.detail = c.Pod, time.Now(), ""
	if r.Op == runner.OpApply {
		if err := durable.WriteFile(r.handle.Path(runner.JournalFile), nil); err != nil {
			return err
		}
	}
	return r.remember()
}

func (r *run) serveProgress(in io.Reader, out io.Writer) error {
	sent, err := openParcel[progress](in, r.Key)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.take(sent.message); err != nil {
		return err
	}
	return writeParcel(out, r.Key, instruction{Interrupt: r.interrupted}, nil)
}

// serveResult answers only once all is on disk: the pod then goes, with the only other copy.
func (r *run) serveResult(in io.Reader, out io.Writer) error {
	sent, err := openParcel[report](in, r.Key)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.take(sent.message.progress); err != nil {
		return err
	}
	err = sent.save(reportFiles(r.handle, r.Op))
	if r.heard = time.Now(); err != nil {
		return err
	}
	result := sent.message.Result
	if !whole(result, r.Op) {
		r.giveUp(false, "sent a result that is not whole", "run one version of driftless")
		return errNotYours
	}
	result.Run = r.Run
	if result.Setup != nil {
		result.Setup.LocalState = "" // A pod has no say about the daemon's files.
	}
	if r.Op == runner.OpApply {
		if err := durable.WriteJSON(r.handle.Path(runner.ResultFile), result); err != nil {
			return err
		}
	}
	r.end(result)
	return writeParcel(out, r.Key, instruction{}, nil)
}

func (r *run) take(p progress) error {
	if r.over() || r.Pod == "" || r.Pod != p.Pod {
		return errNotYours
	}
	r.heard = time.Now()
	// A call whose answer was lost comes again, with lines that are logged already.
	repeated := min(max(r.logged-p.Offset, 0), int64(len(p.Log)))
	r.logged = max(r.logged, p.Offset+int64(len(p.Log)))
	appendLog(r.Log, p.Log[repeated:])
	if len(p.Journal) == 0 || r.Op != runner.OpApply {
		return nil
	}
	return durable.WriteFile(r.handle.Path(runner.JournalFile), p.Journal)
}

// appendLog adds lines that the pod has masked and stamped. A run is never stopped by its log.
func appendLog(path string, lines []byte) {
	if len(lines) == 0 || path == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() < runner.MaxLog {
		_, _ = file.Write(lines[:min(len(lines), runner.MaxLog)])
	}
}
