package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"driftless/internal/stack"
)

// Export makes a Secret hold a stack's outputs: strings as they are, the rest as JSON. It writes only
// in the allowed namespaces, only to a Secret that it made for the same stack, and only a change.
func (c *Client) Export(ctx context.Context, id stack.ID, to stack.Export, allowed []string, outputs stack.Values) error {
	if !slices.Contains(allowed, to.Namespace) {
		return fmt.Errorf("the namespace is not allowed; add %q to output_namespaces in the daemon's configuration", to.Namespace)
	}
	data, err := secretData(to, outputs)
	if err != nil {
		return err
	}
	var secret corev1.Secret
	err = c.core.Get().Namespace(to.Namespace).Resource("secrets").Name(to.Name).Do(ctx).Into(&secret)
	switch {
	case apierrors.IsNotFound(err):
		secret = corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
			Name:        to.Name,
			Labels:      map[string]string{managedByLabel: managedBy},
			Annotations: map[string]string{stackAnnotation: string(id)},
		}}
		return c.core.Post().Namespace(to.Namespace).Resource("secrets").Body(&secret).Do(ctx).Error()
	case err != nil:
		return err
	case secret.Annotations[stackAnnotation] != string(id):
		return fmt.Errorf("it is not this stack's; name another, or hand it over with `kubectl annotate secret %s -n %s --overwrite %s=%s`",
			to.Name, to.Namespace, stackAnnotation, id.ShellWord())
	case maps.EqualFunc(secret.Data, data, bytes.Equal):
		return nil
	}
	// The resource version that was read makes this fail if the Secret has changed hands since.
	secret.Data = data
	return c.core.Put().Namespace(to.Namespace).Resource("secrets").Name(to.Name).Body(&secret).Do(ctx).Error()
}

func secretData(to stack.Export, outputs stack.Values) (map[string][]byte, error) {
	for _, name := range to.Include {
		if _, found := outputs[name]; !found {
			return nil, fmt.Errorf("include names %q, and the stack has no such output", name)
		}
	}
	data := map[string][]byte{}
	for name, output := range outputs {
		if slices.Contains(to.Omit, name) || len(to.Include) > 0 && !slices.Contains(to.Include, name) {
			continue
		}
		var text *string
		var compact bytes.Buffer
		if json.Unmarshal(output.JSON, &text) == nil && text != nil {
			data[name] = []byte(*text)
		} else if json.Compact(&compact, output.JSON) == nil {
			data[name] = compact.Bytes()
		} else {
			return nil, fmt.Errorf("output %q is not JSON", name)
		}
	}
	return data, nil
}
