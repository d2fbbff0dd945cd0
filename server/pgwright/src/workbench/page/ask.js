// Puts a question to the person. Anything but "Approve" is a no.

export function ask(text, withdrawn) {
  const dialog = document.getElementById("question");
  // A second question must not take over an answer that was meant for the first.
  if (dialog.open) return Promise.resolve(false);
  document.getElementById("question-text").textContent = text;
  dialog.returnValue = "";
  dialog.showModal();
  const close = () => dialog.close();
  withdrawn?.addEventListener("abort", close);
  return new Promise((resolve) => {
    dialog.onclose = () => {
      withdrawn?.removeEventListener("abort", close);
      resolve(dialog.returnValue === "yes");
    };
  });
}
