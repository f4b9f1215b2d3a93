package rig

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const awsRegion = "us-east-1"

// AWS is a moto server: S3, SSM and the rest of the AWS API, in memory.
type AWS struct {
	URL string
	t   testing.TB
}

// Moto starts an empty AWS.
func Moto(t testing.TB) *AWS {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	cmd := exec.Command(Tool(t, "moto_server"), "-H", "127.0.0.1", "-p", port)
	cmd.Env = toolEnv(t)
	a := &AWS{URL: "http://127.0.0.1:" + port, t: t}
	server(t, cmd).Await("moto to answer", Answers(a.URL+"/moto-api/"))
	return a
}

// Env returns the variables that point the AWS SDK, provider and s3 backend at the server.
func (a *AWS) Env() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL":          a.URL,
		"AWS_REGION":                awsRegion,
		"AWS_ACCESS_KEY_ID":         "rig-access-key",
		"AWS_SECRET_ACCESS_KEY":     "rig-secret-key",
		"AWS_EC2_METADATA_DISABLED": "true",
	}
}

// Credentials returns a configuration's credentials block that holds Env.
func (a *AWS) Credentials(name string) string {
	env := a.Env()
	var block strings.Builder
	fmt.Fprintf(&block, "credentials %q {\n  env = {\n", name)
	for _, key := range slices.Sorted(maps.Keys(env)) {
		fmt.Fprintf(&block, "    %s = %q\n", key, env[key])
	}
	return block.String() + "  }\n}\n"
}

// CreateBucket makes an S3 bucket.
func (a *AWS) CreateBucket(name string) {
	a.t.Helper()
	a.s3(http.MethodPut, name, "", "").ok(a.t)
}

// Object returns an object's content, and whether it exists.
func (a *AWS) Object(bucket, key string) (string, bool) {
	a.t.Helper()
	response := a.s3(http.MethodGet, bucket, key, "")
	if response.Code == http.StatusNotFound {
		return "", false
	}
	return response.ok(a.t), true
}

// PutObject writes an object.
func (a *AWS) PutObject(bucket, key, content string) {
	a.t.Helper()
	a.s3(http.MethodPut, bucket, key, content).ok(a.t)
}

// DeleteObject deletes an object.
func (a *AWS) DeleteObject(bucket, key string) {
	a.t.Helper()
	a.s3(http.MethodDelete, bucket, key, "").ok(a.t)
}

// Keys lists a bucket's first thousand keys.
func (a *AWS) Keys(bucket string) []string {
	a.t.Helper()
	var list struct {
		Keys []string `xml:"Contents>Key"`
	}
	Check(a.t, xml.Unmarshal([]byte(a.s3(http.MethodGet, bucket, "", "").ok(a.t)), &list))
	return list.Keys
}

// Parameter returns an SSM parameter's value, and whether it exists.
func (a *AWS) Parameter(name string) (string, bool) {
	a.t.Helper()
	response := a.ssm("GetParameter", ssmRequest{Name: name, WithDecryption: true})
	if strings.Contains(response.Body, "ParameterNotFound") {
		return "", false
	}
	return Decode[struct{ Parameter struct{ Value string } }](a.t, response.ok(a.t)).Parameter.Value, true
}

// PutParameter creates or overwrites an SSM parameter of type String.
func (a *AWS) PutParameter(name, value string) {
	a.t.Helper()
	a.ssm("PutParameter", ssmRequest{Name: name, Value: value, Type: "String", Overwrite: true}).ok(a.t)
}

// DeleteParameter deletes an SSM parameter.
func (a *AWS) DeleteParameter(name string) {
	a.t.Helper()
	a.ssm("DeleteParameter", ssmRequest{Name: name}).ok(a.t)
}

type ssmRequest struct {
	Name                      string
	Value, Type               string `json:",omitempty"`
	Overwrite, WithDecryption bool   `json:",omitempty"`
}

func (a *AWS) ssm(action string, request ssmRequest) Response {
	a.t.Helper()
	header := awsHeader("ssm", "application/x-amz-json-1.1")
	header.Set("X-Amz-Target", "AmazonSSM."+action)
	return Request(a.t, http.MethodPost, a.URL, header, Encode(a.t, request))
}

func (a *AWS) s3(method, bucket, key, body string) Response {
	a.t.Helper()
	path := url.URL{Path: strings.TrimSuffix("/"+bucket+"/"+key, "/")}
	return Request(a.t, method, a.URL+path.EscapedPath(), awsHeader("s3", "application/octet-stream"), body)
}

// awsHeader names the service and region, which moto reads from a signature that it does not check.
func awsHeader(service, contentType string) http.Header {
	scope := "rig-access-key/20200101/" + awsRegion + "/" + service + "/aws4_request"
	return http.Header{
		"Authorization": {"AWS4-HMAC-SHA256 Credential=" + scope + ", SignedHeaders=host, Signature=0"},
		"Content-Type":  {contentType},
	}
}
