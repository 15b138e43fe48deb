// A session that ended just before a boot was cut off, so a test that dates one in the past would depend on when this
// machine was started. In every process of a test, the boot is a year earlier than it really was.
const os = require("node:os");

const { uptime } = os;
os.uptime = () => uptime() + 365 * 24 * 3600;
