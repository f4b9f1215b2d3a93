package backups

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

const (
	// requestTimeout bounds a page of a listing, a removal and the reading of a description.
	requestTimeout = 30 * time.Second
	// transferTimeout bounds the upload or download of one snapshot.
	transferTimeout = 15 * time.Minute
	pageSize        = 1000
)

// bucket is a cloud's object store as a medium. It connects on first use, for even finding
// credentials can take the network.
type bucket struct {
	url *url.URL
	env map[string]string

	mu     sync.Mutex
	opened *blob.Bucket
}

func (b *bucket) connect(ctx context.Context) (*blob.Bucket, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.opened != nil {
		return b.opened, nil
	}
	u, query := *b.url, b.url.Query()
	// gocloud ignores a URL's path, and takes a parameter for it.
	prefix := strings.Trim(strings.Trim(u.Path, "/")+"/"+query.Get("prefix"), "/")
	query.Del("prefix")
	u.Path, u.RawQuery = "", query.Encode()
	// Credentials keep the context that they were made with, to renew themselves.
	opened, err := openCloud(context.WithoutCancel(ctx), &u, b.env)
	if err != nil {
		return nil, safe(err)
	}
	if prefix != "" {
		opened = blob.PrefixedBucket(opened, prefix+"/")
	}
	b.opened = opened
	return opened, nil
}

func (b *bucket) list(ctx context.Context) ([]string, error) {
	opened, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	var keys []string
	for token := blob.FirstPageToken; len(token) > 0; {
		var page []*blob.ListObject
		pageCtx, cancel := context.WithTimeout(ctx, requestTimeout)
		page, token, err = opened.ListPage(pageCtx, token, pageSize, nil)
		cancel()
		if err != nil {
			return nil, safe(err)
		}
		for _, object := range page {
			keys = append(keys, object.Key)
		}
	}
	return keys, nil
}

func (b *bucket) open(ctx context.Context, key string) (io.ReadCloser, error) {
	opened, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	reader, err := opened.NewReader(ctx, key, nil)
	if err != nil {
		cancel()
		return nil, safe(err)
	}
	return download{reader, cancel}, nil
}

type download struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (d download) Close() error {
	defer d.cancel()
	return d.ReadCloser.Close()
}

func (b *bucket) write(ctx context.Context, key string, fill func(io.Writer) error) error {
	opened, err := b.connect(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	writer, err := opened.NewWriter(ctx, key, &blob.WriterOptions{ContentType: "application/octet-stream", MaxConcurrency: 2})
	if err != nil {
		return safe(err)
	}
	if err := fill(writer); err != nil {
		cancel() // Closing would otherwise commit what was written so far.
		_ = writer.Close()
		return safe(err)
	}
	return safe(writer.Close())
}

func (b *bucket) remove(ctx context.Context, key string) error {
	opened, err := b.connect(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := opened.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
		return safe(err)
	}
	return nil
}

var urlQuery = regexp.MustCompile(`(https?://[^\s"?]*)\?[^\s"]*`)

// safe puts an SDK's error on one line and drops the queries of its URLs, where Azure's tokens go.
func safe(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok { // The rest is request IDs and layers of the SDK.
		err = fmt.Errorf("%s: %s", refusal.ErrorCode(), refusal.ErrorMessage())
	}
	return errors.New(urlQuery.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "$1"))
}
