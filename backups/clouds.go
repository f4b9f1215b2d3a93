package backups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// openCloud opens a bucket with the credentials in env or, if it has none for that cloud, with the
// daemon's own. gocloud by itself reads only the process's environment.
func openCloud(ctx context.Context, u *url.URL, env map[string]string) (*blob.Bucket, error) {
	switch u.Scheme {
	case "s3":
		return openS3(ctx, *u, env)
	case "gs":
		return openGCS(ctx, u, env)
	}
	return openAzure(ctx, u, env)
}

func openS3(ctx context.Context, u url.URL, env map[string]string) (*blob.Bucket, error) {
	query := u.Query()
	orElse := func(parameter, value string) {
		if !query.Has(parameter) && value != "" {
			query.Set(parameter, value)
		}
	}
	orElse("region", cmp.Or(env["AWS_REGION"], env["AWS_DEFAULT_REGION"]))
	orElse("profile", env["AWS_PROFILE"])
	endpoint := cmp.Or(query.Get("endpoint"), env["AWS_ENDPOINT_URL_S3"], env["AWS_ENDPOINT_URL"])
	if endpoint != "" {
		// Alibaba OSS and other compatibles refuse the chunked uploads that carry the SDK's own checksums.
		orElse("request_checksum_calculation", "when_required")
		orElse("response_checksum_validation", "when_required")
	}
	keyID := env["AWS_ACCESS_KEY_ID"]
	if keyID != "" && query.Has("role") {
		return nil, errors.New("a role in url is assumed with the daemon's own identity; drop either it or credentials")
	}
	u.RawQuery = query.Encode()
	var opener s3blob.URLOpener
	stock, err := opener.OpenBucketURL(ctx, &u)
	if err != nil {
		return nil, err
	}
	defer stock.Close()
	var client *s3.Client
	stock.As(&client)
	options := client.Options()
	if keyID != "" {
		options.Credentials = credentials.NewStaticCredentialsProvider(keyID, env["AWS_SECRET_ACCESS_KEY"], env["AWS_SESSION_TOKEN"])
	}
	if endpoint != "" {
		// Given this way and not gocloud's, an endpoint that is an IP address gets path-style requests.
		options.BaseEndpoint, options.EndpointResolver = &endpoint, nil //nolint:staticcheck // It is gocloud that sets the deprecated field.
		options.UsePathStyle = options.UsePathStyle || query.Get("hostname_immutable") == "true"
		options.Region = cmp.Or(options.Region, "us-east-1")
	}
	if options.Region == "" {
		return nil, errors.New("no region is set; add ?region=REGION to url")
	}
	return s3blob.OpenBucket(ctx, s3.New(options), u.Host, &opener.Options)
}

func openGCS(ctx context.Context, u *url.URL, env map[string]string) (*blob.Bucket, error) {
	tokens, err := googleTokens(ctx, env)
	if err != nil {
		return nil, fmt.Errorf("find Google credentials: %w", err)
	}
	client, err := gcp.NewHTTPClient(gcp.DefaultTransport(), tokens)
	if err != nil {
		return nil, err
	}
	return (&gcsblob.URLOpener{Client: client, TokenSource: tokens}).OpenBucketURL(ctx, u)
}

func googleTokens(ctx context.Context, env map[string]string) (oauth2.TokenSource, error) {
	if token := env["GOOGLE_OAUTH_ACCESS_TOKEN"]; token != "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	const scope = "https://www.googleapis.com/auth/devstorage.read_write"
	// As for the gcs backend, either variable holds a key or the path of one.
	key := strings.TrimSpace(strings.TrimPrefix(cmp.Or(env["GOOGLE_CREDENTIALS"], env["GOOGLE_APPLICATION_CREDENTIALS"]), "\ufeff"))
	if key == "" {
		return google.DefaultTokenSource(ctx, scope)
	}
	content := []byte(key)
	if !strings.HasPrefix(key, "{") {
		var err error
		if content, err = os.ReadFile(key); err != nil { // The error would quote what may be a key.
			return nil, errors.New("the credential set's key is neither JSON nor the path of a file that can be read")
		}
	}
	found, err := google.CredentialsFromJSON(ctx, content, scope) //nolint:staticcheck // The warning is about keys from untrusted parties; this is the operator's.
	if err != nil {
		return nil, err
	}
	return found.TokenSource, nil
}

func openAzure(ctx context.Context, u *url.URL, env map[string]string) (*blob.Bucket, error) {
	opener := azureblob.URLOpener{ServiceURLOptions: *azureblob.NewDefaultServiceURLOptions(), MakeClient: azureblob.NewDefaultClient}
	if text := env["AZURE_STORAGE_CONNECTION_STRING"]; text != "" {
		client, err := container.NewClientFromConnectionString(text, u.Host, nil)
		if err != nil {
			return nil, err
		}
		return azureblob.OpenBucket(ctx, client, nil)
	}
	// The ARM_ names are those of the azurerm provider and backend, so that one set serves for all.
	either := func(name, arm string) string { return cmp.Or(env["AZURE_"+name], env["ARM_"+arm]) }
	account := cmp.Or(u.Query().Get("storage_account"), env["AZURE_STORAGE_ACCOUNT"], opener.ServiceURLOptions.AccountName)
	opener.ServiceURLOptions.AccountName = account
	key, sas, secret := either("STORAGE_KEY", "ACCESS_KEY"), either("STORAGE_SAS_TOKEN", "SAS_TOKEN"), either("CLIENT_SECRET", "CLIENT_SECRET")
	if cmp.Or(key, sas, secret) == "" {
		return opener.OpenBucketURL(ctx, u)
	}
	opener.ServiceURLOptions.SASToken = ""
	opener.MakeClient = func(service azureblob.ServiceURL, name azureblob.ContainerName) (*container.Client, error) {
		address := string(service) + "/" + string(name)
		switch {
		case key != "":
			shared, err := container.NewSharedKeyCredential(account, key)
			if err != nil {
				return nil, err
			}
			return container.NewClientWithSharedKeyCredential(address, shared, nil)
		case sas != "":
			return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(sas, "?"), nil)
		}
		principal, err := azidentity.NewClientSecretCredential(either("TENANT_ID", "TENANT_ID"), either("CLIENT_ID", "CLIENT_ID"), secret, nil)
		if err != nil {
			return nil, err
		}
		return container.NewClient(address, principal, nil)
	}
	return opener.OpenBucketURL(ctx, u)
}
