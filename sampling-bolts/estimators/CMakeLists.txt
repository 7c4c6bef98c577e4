target_sources(bora_sampling_bolts PRIVATE
  accumulator.cpp confidence.cpp estimates_poster.cpp estimator.cpp estimator_task.cpp group.cpp intervals.cpp
  needed_rate.cpp quantiles.cpp query.cpp row_writer.cpp sampling_trace.cpp spread.cpp unit_totals.cpp value_bins.cpp)
