const vscode = require("vscode");

exports.activate = () => {
  const links = [];
  vscode.window.registerUriHandler({ handleUri: (uri) => links.push(uri) });
  return links;
};
