package kube

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"strings"
	"time"

	"driftless/planner/runner"
)

// uplink is a pod's side of its calls to the daemon.
type uplink struct {
	url    string
	key    runKey
	client *http.Client
	claim  claim
	dir    string

	// How much of the log and the journal the daemon has, and when it last heard.
	logSent, journalSent int64
	informed             time.Time
}

// refusal is an answer other than 200.
type refusal struct {
	code int
	text string
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d: %s", r.code, r.text) }

func newUplink(dir string, getenv func(string) string) (*uplink, error) {
	u := &uplink{url: getenv(urlVariable), claim: claim{Pod: rand.Text()}, dir: dir, informed: time.Now()}
	if u.key.UnmarshalText([]byte(getenv(keyVariable))) != nil {
		return nil, fmt.Errorf("%s holds no key; this command is for the Jobs that the daemon starts", keyVariable)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if ca := getenv(caVariable); ca != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		roots.AppendCertsFromPEM([]byte(ca))
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	u.client = &http.Client{Transport: transport, Timeout: maxCall}
	return u, nil
}

// fetch claims the run, and returns its order with its files in place.
func (u *uplink) fetch(ctx context.Context) (o order, err error) {
	err = call(ctx, u, callOrder, u.claim, nil, func(p parcel[order]) error {
		o = p.message
		o.rehome(u.dir)
		return p.save(orderFiles(o.Request))
	})
	return o, err
}

// inform sends progress, if there is any or a heartbeat is due.
func (u *uplink) inform(ctx context.Context) (told instruction, err error) {
	news := u.news()
	if len(news.Log)+len(news.Journal) == 0 && time.Since(u.informed) < heartbeatEvery {
		return told, nil
	}
	// A call to a daemon whose node is gone must not outlast the next daemon's patience.
	ctx, stop := context.WithTimeout(ctx, maxSilence/10)
	defer stop()
	err = call(ctx, u, callProgress, news, nil, func(p parcel[instruction]) error {
		told, u.informed = p.message, time.Now()
		u.logSent, u.journalSent = u.logSent+int64(len(news.Log)), max(u.journalSent, int64(len(news.Journal)))
		return nil
	})
	return told, err
}

func (u *uplink) report(ctx context.Context, result runner.Result, attached files) error {
	return call(ctx, u, callResult, report{u.news(), result}, attached, func(parcel[instruction]) error { return nil })
}

// news reads files that do not exist until there is something to say.
func (u *uplink) news() progress {
	news := progress{claim: u.claim, Offset: u.logSent}
	if log, err := os.Open(podLog(u.dir)); err == nil {
		defer log.Close()
		news.Log, _ = io.ReadAll(io.NewSectionReader(log, u.logSent, math.MaxInt32))
	}
	if journal, _ := os.ReadFile(podHandle(u.dir).Path(runner.JournalFile)); int64(len(journal)) > u.journalSent {
		news.Journal = journal
	}
	return news
}

// call streams a parcel to the daemon, and hands the one that comes back to receive.
func call[Out, In any](ctx context.Context, u *uplink, name string, message Out, attached files, receive func(parcel[In]) error) error {
	body, pipe := io.Pipe()
	defer body.Close()
	go func() { pipe.CloseWithError(writeParcel(pipe, u.key, message, attached)) }()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.url+"/"+name, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", u.key.authorization())
	response, err := u.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1024)) // The code says enough.
		return &refusal{response.StatusCode, strings.TrimSpace(string(text))}
	}
	answer, err := openParcel[In](response.Body, u.key)
	if err != nil {
		return err
	}
	return receive(answer)
}
