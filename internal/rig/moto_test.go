package rig_test

import (
	"slices"
	"testing"

	"driftless/internal/rig"
)

func TestMotoKeepsObjectsAndParameters(t *testing.T) {
	t.Parallel()
	aws := rig.Moto(t)
	aws.CreateBucket("state")
	aws.PutObject("state", "a b/c", "one")
	if got, _ := aws.Object("state", "a b/c"); got != "one" || !slices.Equal(aws.Keys("state"), []string{"a b/c"}) {
		t.Errorf("object %q, keys %q", got, aws.Keys("state"))
	}
	aws.DeleteObject("state", "a b/c")
	if _, ok := aws.Object("state", "a b/c"); ok {
		t.Error("a deleted object exists")
	}
	aws.PutParameter("/app/size", "2")
	if got, _ := aws.Parameter("/app/size"); got != "2" {
		t.Errorf("parameter %q", got)
	}
	aws.DeleteParameter("/app/size")
	if _, ok := aws.Parameter("/app/size"); ok {
		t.Error("a deleted parameter exists")
	}
}
