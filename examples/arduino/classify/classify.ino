// Runs a compiled classifier on an Arduino, down to an Uno. Put its files beside this one:
//
//     export(classifier, X_train, "classify", target="avr", max_bytes=24_000)
//
// Then send a row of numbers as one line, from the serial monitor at 115200 baud.
#include "model.h"

const char *const labels[] = MODEL_CLASSES;

// In your own sketch, fill x from the sensors instead, in the units that the model was fitted on.
bool readRow(float *x) {
  String line = Serial.readStringUntil('\n');
  line.replace(',', ' ');
  line.trim();
  char *at = line.begin();
  for (int i = 0; i < MODEL_INPUTS; i++) {
    char *start = at;
    x[i] = strtod(start, &at);
    if (at == start) return false;
  }
  return *at == '\0';
}

void setup() {
  Serial.begin(115200);
}

void loop() {
  float x[MODEL_INPUTS], probabilities[MODEL_OUTPUTS];
  if (!Serial.available()) return;
  if (!readRow(x)) {
    Serial.print(F("Send this many numbers: "));
    Serial.println(MODEL_INPUTS);
    return;
  }
  const int likeliest = model_classify(x);
  if (likeliest < 0) {
    Serial.println(F("No answer: a value is missing or far out of range"));
    return;
  }
  model_predict(x, probabilities);
  Serial.print(labels[likeliest]);
  Serial.print(' ');
  Serial.println(probabilities[likeliest], 3);
}
