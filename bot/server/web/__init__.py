"""Routes. They record facts and wake reconcile."""
