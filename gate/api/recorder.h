// Begins each call's record, and turns the finished record into an audited answer.
#pragma once

#include "gate/api/admission.h"
#include "gate/api/auditor.h"
#include "gate/api/call.h"
#include "gate/api/metrics.h"
#include "gate/api/options.h"

namespace importgate::server {

// Safe to share between threads.
class Recorder {
 public:
  Recorder(const ApiOptions& options, Auditor& auditor, Admission& admission, Metrics& metrics)
      : options_(options), auditor_(auditor), admission_(admission), metrics_(metrics) {}

  Record begin_record(const Call& call, const Limits& limits) const;
  // For a call that reached no sandbox.
  Result blank_result(const Call& call) const;

  // Completes the record, appends the record to the audit log, and ends the call's turns. The
  // result's output and artifacts move into the response.
  HttpResponse seal(Call& call, Recorded& reply);

 private:
  // Completes the record, adds it to the answer, and appends it to the audit log.
  void enter(const Call& call, Result& result, AnswerJson& json);

  const ApiOptions& options_;
  Auditor& auditor_;
  Admission& admission_;
  Metrics& metrics_;
};

}  // namespace importgate::server
