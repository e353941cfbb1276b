"""The plots and views of linear manifold clustering."""
